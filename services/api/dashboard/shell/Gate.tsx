import { Button, Center, Code, Group, Image, Paper, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { useInputState, useWindowEvent } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore, type ReactNode } from 'react';
import { logIn, ticket } from '../client/http.ts';
import { Fault } from '../parts/states.tsx';
import { Shell } from './Shell.tsx';
import logo from './logo.svg';

const linkCode = (): string | undefined => /^#login=([\w.-]+)$/.exec(location.hash)?.[1];

/** The page that sent a browser here to log in. Those pages are opened by a cookie, which each login renews. */
const nextPage = (): string | undefined =>
  /^\/(jobs|docs)([/?].*)?$/.exec(new URLSearchParams(location.search).get('next') ?? '')?.[0];

/** Shows the dashboard to a browser that has logged in, by a link or with the token. */
export function Gate(): ReactNode {
  const held = useSyncExternalStore(ticket.subscribe, ticket.get);
  const [token, setToken] = useInputState('');
  const byLink = useMutation({ mutationFn: logIn });
  const byToken = useMutation({ mutationFn: logIn, onSuccess: () => setToken('') });
  const followLink = (): void => {
    const code = linkCode();
    if (!code) return;
    history.replaceState(null, '', location.pathname + location.search);
    byLink.mutate(code);
  };
  useEffect(followLink, []);
  useWindowEvent('hashchange', followLink);
  useEffect(() => {
    const next = nextPage();
    if (held && next && byLink.isIdle) byLink.mutate(held, { onSuccess: () => location.replace(next) });
  }, [held]);

  if (byLink.isPending || linkCode()) return null;
  if (held) return <Shell />;
  const error = byToken.error ?? byLink.error;
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper
        component="form"
        p="xl"
        w={420}
        onSubmit={(event) => {
          event.preventDefault();
          byToken.mutate(token.trim());
        }}
      >
        <Stack>
          <Group gap="sm">
            <Image src={logo} alt="" w={32} />
            <Title order={1}>Log in to Rouse</Title>
          </Group>
          <Text size="sm">
            Run <Code>rouse open</Code> in your project and follow the link that it prints, or give the token.
          </Text>
          {error && <Fault>{error.message}</Fault>}
          <PasswordInput
            label="Token"
            description="ROUSE_TOKEN, or the file .rouse/token"
            required
            withAsterisk={false}
            value={token}
            onChange={setToken}
          />
          <Button type="submit" loading={byToken.isPending}>
            Log in
          </Button>
        </Stack>
      </Paper>
    </Center>
  );
}
