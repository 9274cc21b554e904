import type { Page, Paging } from './schemas/common.ts';

/** Reads one item more than the page holds, which tells whether there is another page without a count. */
export async function page<Item>(
  { limit, offset }: Paging,
  read: (range: Paging) => Item[] | Promise<Item[]>,
): Promise<Page<Item>> {
  const items = await read({ limit: limit + 1, offset });
  return { items: items.slice(0, limit), nextOffset: items.length > limit ? offset + limit : null };
}

export function pageOfAll<Item>(paging: Paging, all: Item[]): Promise<Page<Item>> {
  return page(paging, ({ limit, offset }) => all.slice(offset, offset + limit));
}
