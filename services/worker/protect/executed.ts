// Which of a repository's scripts a command executes, as far as reading it can tell. What they are given is only data.
import { posix } from 'node:path';
import { parse } from 'shell-quote';

export interface Executed {
  /** Paths from the top of the repository. They need not exist: a file that is added may take another's place. */
  files: Set<string>;
  /** For each package.json, the names of its scripts. */
  scripts: Map<string, Set<string>>;
}

type Read = (path: string) => Promise<string | undefined>;

const SHELL = /^(?:ba|da|z|k)?sh$/;
const INTERPRETER = /^(?:node|tsx|ts-node|python[\d.]*|ruby|perl|php|pwsh)$/;
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun)$/;
/** These run the rest of their line. */
const WRAPPER =
  /^(?:env|cross-env|exec|command|time|timeout|nice|npx|pnpx|bunx|uv|poetry|pipenv|bundle|run|if|then|else|do|!|\w+=.*|-.*|\d+[smh]?)$/s;
const FILES_OF_TOOL: Record<string, string[]> = {
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', '.justfile'],
  task: ['Taskfile.yml', 'Taskfile.yaml'],
  rake: ['Rakefile'],
  tox: ['tox.ini'],
  nox: ['noxfile.py'],
};
const INSTALLS = new Set(['ci', 'install', 'i']);
const INSTALL_SCRIPTS = ['install', 'prepare', 'prepublish'];
const FOLDER_OPTIONS = ['--prefix', '-C', '--dir', '--cwd', '--directory'];
/** After one of these, an interpreter's arguments are not its script. */
const NO_SCRIPT = new Set(['-m', '-c', '-e', '-p', '--eval', '--test']);
const PRELOADS = new Set(['-r', '--require', '--import']);

export function scriptsIn(packageJson = ''): Record<string, unknown> {
  try {
    return { ...(JSON.parse(packageJson.trim()) as { scripts?: object }).scripts };
  } catch {
    return {};
  }
}

/** The simple commands of a shell script, each as its words. */
function commandsIn(script: string): string[][] {
  const commands: string[][] = [];
  for (const line of script.replaceAll(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    commands.push([]);
    // The parser refuses some forms of `${…}`, and no variable's value is known here in any case.
    for (const word of parse(line.replaceAll(/\$\{[^}]*\}?/g, '$VARIABLE'), (name) => `$${name}`)) {
      if (typeof word === 'string') commands.at(-1)?.push(word);
      else if ('op' in word && /^[;&|()]+$/.test(word.op)) commands.push([]);
    }
  }
  return commands;
}

function valueOf(args: string[], options: string[]): string | undefined {
  const words = args.flatMap((arg) => (arg.startsWith('--') ? arg.split(/=(.*)/s, 2) : arg));
  const index = words.findIndex((word) => options.includes(word));
  return index < 0 ? undefined : words[index + 1];
}

class Search implements Executed {
  readonly files = new Set<string>();
  readonly scripts = new Map<string, Set<string>>();

  constructor(private readonly read: Read) {}

  async command(words: string[], cwd: string): Promise<void> {
    const start = words.findIndex((word) => !WRAPPER.test(word));
    const [program, ...args] = start < 0 ? [] : words.slice(start);
    if (program === undefined) return;
    const name = posix.basename(program);
    const folder = posix.join(cwd, valueOf(args, FOLDER_OPTIONS) ?? '.');
    const operands = args.filter(
      (arg, index) => !arg.startsWith('-') && !FOLDER_OPTIONS.includes(args[index - 1] ?? ''),
    );
    if (program.includes('/')) await this.#file(program, cwd);
    if (SHELL.test(name) || name === 'source' || name === '.') {
      const [first = ''] = operands.filter((word) => word !== 'pipefail');
      await (args.some((arg) => /^-\w*c$/.test(arg))
        ? this.#shell(first, cwd)
        : this.#file(first, cwd, true));
    } else if (PACKAGE_MANAGER.test(name)) {
      await this.#packageManager(operands, folder);
    } else if (INTERPRETER.test(name)) {
      await this.#interpreter(args, cwd);
    } else if (Object.hasOwn(FILES_OF_TOOL, name)) {
      const stated = valueOf(args, ['-f', '--file']);
      for (const file of stated ? [stated] : (FILES_OF_TOOL[name] ?? [])) await this.#file(file, folder);
    }
  }

  async #shell(script: string, start: string): Promise<void> {
    let cwd = start;
    for (const words of commandsIn(script)) {
      const [program, folder = ''] = words;
      if (program === 'cd' && !/[$`]/.test(folder)) cwd = posix.join(cwd, folder);
      else await this.command(words, cwd);
    }
  }

  async #interpreter(args: string[], cwd: string): Promise<void> {
    for (const [index, arg] of args.entries()) {
      if (NO_SCRIPT.has(arg)) return;
      if (arg.startsWith('-')) continue;
      await this.#file(arg, cwd);
      if (!PRELOADS.has(args[index - 1] ?? '')) return;
    }
  }

  /** A shell script is searched for the scripts that it runs in turn. */
  async #file(word: string, cwd: string, isShell = false): Promise<void> {
    const path = posix.join(cwd, word);
    if (word === '' || /^[/~]|[$`]/.test(word) || /^\.\.?(?:\/|$)/.test(path) || this.files.has(path)) return;
    this.files.add(path);
    const text = (await this.read(path)) ?? '';
    if (isShell || /^#!.*\b(?:ba|da|z|k)?sh\b/.test(text)) await this.#shell(text, cwd);
  }

  async #packageManager([first = 'install', ...rest]: string[], folder: string): Promise<void> {
    if (first === 'exec') return this.command(rest, folder);
    const [name = ''] = first === 'run' || first === 'run-script' ? rest : [first === 't' ? 'test' : first];
    const path = posix.join(folder, 'package.json');
    if (path.startsWith('../')) return;
    // Its `script-shell` would decide what runs every script.
    this.files.add(posix.join(folder, '.npmrc'));
    const known = this.scripts.get(path) ?? new Set();
    this.scripts.set(path, known);
    const scripts = scriptsIn(await this.read(path));
    for (const each of (INSTALLS.has(first) ? INSTALL_SCRIPTS : [name]).flatMap((own) => [
      `pre${own}`,
      own,
      `post${own}`,
    ])) {
      if (known.has(each)) continue;
      known.add(each);
      const script = scripts[each];
      if (typeof script === 'string') await this.#shell(script, folder);
    }
  }
}

export async function findExecuted(commands: string[][], cwd: string, read: Read): Promise<Executed> {
  const search = new Search(read);
  for (const words of commands) await search.command(words, cwd);
  return search;
}
