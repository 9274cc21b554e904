import { useSearchParams } from 'wouter';

/** A value kept in the page's address, so that a view can be linked to and survives a reload. */
export function useParam(
  name: string,
  { replace = true } = {},
): [string | null, (value: string | null) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string | null): void => {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace });
  };
  return [params.get(name), set];
}
