import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 7,
  fontFamily: `'Inter Variable', system-ui, sans-serif`,
  defaultRadius: 'md',
  respectReducedMotion: true,
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.375rem' }, h2: { fontSize: '0.9375rem' }, h3: { fontSize: '0.875rem' } },
  },
  components: {
    Badge: { defaultProps: { variant: 'light', radius: 'sm', tt: 'none', fw: 550, lts: 0 } },
    CloseButton: { defaultProps: { 'aria-label': 'Close' } },
    Paper: { defaultProps: { withBorder: true } },
  },
});

const TINTED = ['indigo', 'blue', 'cyan', 'violet', 'grape', 'teal', 'yellow', 'orange', 'red', 'gray'];

function tints(ink: 'black' | 'white'): Record<string, string> {
  return Object.fromEntries(
    TINTED.flatMap((name) => {
      const color = `--mantine-color-${name}`;
      return [
        [`${color}-light`, `color-mix(in srgb, var(${color}-6) 14%, transparent)`],
        [`${color}-light-hover`, `color-mix(in srgb, var(${color}-6) 20%, transparent)`],
        [`${color}-light-color`, `color-mix(in srgb, var(${color}-${ink === 'black' ? 7 : 5}) 58%, ${ink})`],
      ];
    }),
  );
}

function scheme(ink: 'black' | 'white', dimmed: string, page: string): Record<string, string> {
  return {
    ...tints(ink),
    '--mantine-color-dimmed': dimmed,
    '--mantine-color-placeholder': dimmed,
    '--page': page,
  };
}

/** Mantine's own tints are louder, and its text on them fainter, than a page of badges can bear. */
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...scheme('black', '#586069', '#f6f7f9'),
    '--mantine-color-red-text': 'var(--mantine-color-red-9)',
    '--mantine-color-error': 'var(--mantine-color-red-9)',
  },
  dark: scheme('white', '#9fa3ab', '#181818'),
});
