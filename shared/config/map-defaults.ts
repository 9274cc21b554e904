// `$defaults` in the agent map: fields for every entry.
import { isObject, type JsonObject } from '../support/json-object.ts';
import { entrySchema } from './map-entry.ts';

/** Objects such as `budget` merge field by field, a list replaces the default's, and `null` takes a default away. */
function merged(defaults: JsonObject, own: JsonObject): JsonObject {
  const all = Object.entries({ ...defaults, ...own }).filter(([, value]) => value !== null);
  return Object.fromEntries(
    all.map(([field, value]) => {
      const inherited = defaults[field];
      return [
        field,
        isObject(value) ? merged(isObject(inherited) && field in own ? inherited : {}, value) : value,
      ];
    }),
  );
}

/** The entry with the defaults that fit it: an `hwlab` entry inherits no `repo`, and one without `repo` no `merge`. */
export function withDefaults(defaults: JsonObject, own: JsonObject): JsonObject {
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
