// The licences of most packages must go with every copy of their code, and dist/ holds such copies.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(?:licen[cs]e|notice|copying)/i;

function sectionOf(folder) {
  const read = (file) => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const files = readdirSync(folder).filter((file) => LICENCE_FILE.test(file));
  return [`## ${name} - ${version} (${license})`, ...files.map(read)].join('\n\n');
}

/** Markdown with the licence of each package that one of `inputs`, which are paths from `root`, belongs to. */
export function licencesOf(root, inputs) {
  const folders = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const sections = [...folders].map((folder) => sectionOf(join(root, folder))).sort();
  return `${['# Licences of the packages whose code is in this folder', ...sections].join('\n\n')}\n`;
}
