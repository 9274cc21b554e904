import { useSessionStorage } from '@mantine/hooks';

/**
 * What a person has typed and not yet sent. It outlives its form and a reload, and is the same wherever `name` is.
 * Returns the draft, a way to change some of its fields, and a way to discard it.
 */
export function useDraft<Draft extends object>(
  name: string,
  blank: Draft,
): [Draft, (change: Partial<Draft>) => void, () => void] {
  const [typed, setTyped, discard] = useSessionStorage<Partial<Draft> | undefined>({
    key: `rouse-draft ${name}`,
    getInitialValueInEffect: false,
  });
  return [{ ...blank, ...typed }, (change) => setTyped({ ...typed, ...change }), discard];
}
