import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeTree } from '../../services/worker/workspace/files.ts';

/** A folder that goes when the test ends. */
export function scratch(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'rouse-workspace-')));
  onTestFinished(() => removeTree(dir));
  return dir;
}
