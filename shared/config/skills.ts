import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { Skills } from '../domain/run.ts';
import { messageOf, RouseError } from '../support/errors.ts';
import type { AgentMap } from './agent-map.ts';
import { readJsonFile } from './json-file.ts';
import type { Settings } from './settings.ts';

const MANIFEST = 'manifest.json';

const field = z.string().trim().min(1).nullable().default(null);
const manifestSchema = z.object({ commitId: field, version: field });

export interface SkillSet {
  dir: string;
  identity: Skills;
  /** What the folder holds beside its manifest. */
  names: string[];
}

/** The skills are in ROUSE_SKILLS_DIR, or else in `skills` beside the map. Without a manifest they have no identity. */
export function loadSkills({ skillsDir }: Pick<Settings, 'skillsDir'>, agentMap: AgentMap): SkillSet {
  const dir = resolve(skillsDir ?? join(agentMap.dir, 'skills'));
  const file = join(dir, MANIFEST);
  if (!skillsDir && !existsSync(file)) return { dir, identity: { commitId: null, version: null }, names: [] };
  try {
    const identity = manifestSchema.parse(readJsonFile(file));
    return {
      dir,
      identity,
      names: readdirSync(dir)
        .filter((name) => name !== MANIFEST && !name.startsWith('.'))
        .sort(),
    };
  } catch (error) {
    const cause =
      error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : messageOf(error);
    throw new RouseError('invalid', `The skills' manifest ${file} is not valid: ${cause}`);
  }
}
