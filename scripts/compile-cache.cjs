// Compiling Rouse takes a fifth of a short command's time, so Node keeps the result. Its own choice of folder is
// in /tmp, where another user could plant code. Sandboxes hide this one: see compiled-code.ts.
// Every Node must be able to parse this file.
const caches = process.env.XDG_CACHE_HOME || (process.env.HOME && process.env.HOME + '/.cache');
if (caches) process.getBuiltinModule('node:module').enableCompileCache(caches + '/rouse/compiled');
