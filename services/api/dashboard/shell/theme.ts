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
    Paper: { defaultProps: { withBorder: true } },
  },
});

/** Mantine's own dimmed text is too faint to read on a tinted page. */
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: { '--mantine-color-dimmed': '#646c76', '--page': '#f6f7f9' },
  dark: { '--mantine-color-dimmed': '#9fa3ab', '--page': 'var(--mantine-color-dark-8)' },
});
