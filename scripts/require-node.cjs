// Stops a Node that is too old for Rouse, with one sentence. Every Node must be able to parse this file.
if (parseInt(process.versions.node, 10) < 26) {
  console.error(
    'Rouse needs Node 26 or later, but ' + process.execPath + ' is ' + process.versions.node + '.',
  );
  process.exit(1);
}
