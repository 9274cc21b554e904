/** The size of a test whose larger form would take a minute: `usual` in `npm test`, and `soak` in `npm run test:soak`. */
export function sized<T>(usual: T, soak: T): T {
  return process.env.SOAK ? soak : usual;
}
