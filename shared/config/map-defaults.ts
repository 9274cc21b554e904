// `$defaults` in the agent map: fields for every entry.
import { entrySchema } from './map-entry.ts';

export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Objects such as `budget` merge field by field, a list replaces the default's, and `null` takes a default away. */
function merged(defaults: Fields, own: Fields): Fields {
  const all = Object.entries({ ...defaults, ...own }).filter(([, value]) => value !== null);
  return Object.fromEntries(
    all.map(([field, value]) => {
      const inherited = defaults[field];
      return [
        field,
        isFields(value) ? merged(isFields(inherited) && field in own ? inherited : {}, value) : value,
      ];
    }),
  );
}

/** The entry with the defaults that fit it: an `hwlab` entry inherits no `repo`, and one without `repo` no `merge`. */
export function withDefaults(defaults: Fields, own: Fields): Fields {
  const entry = merged(defaults, own);
  const misfits = (entrySchema.safeParse(entry).error?.issues ?? [])
    .flatMap((issue) => (issue.code === 'custom' && issue.params?.misfit ? String(issue.path[0]) : []))
    .filter((field) => field in defaults && !(field in own));
  if (misfits.length === 0) return entry;
  return withDefaults(
    Object.fromEntries(Object.entries(defaults).filter(([field]) => !misfits.includes(field))),
    own,
  );
}
