import {
  ActionIcon,
  AppShell,
  Badge,
  Burger,
  Button,
  Group,
  Image,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { useDisclosure, useHotkeys } from '@mantine/hooks';
import { Moon, Plus, Sun } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { NewBead, OpenNewBead } from '../beads/NewBead.tsx';
import { useEvents } from '../client/events.ts';
import { PressButton } from '../parts/PressButton.tsx';
import { Banner, useTrouble } from './Banner.tsx';
import { Navigation } from './Navigation.tsx';
import { Pages } from './Pages.tsx';
import logo from './logo.svg';

function SchemeSwitch(): ReactNode {
  const { toggleColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';
  return (
    <ActionIcon
      variant="default"
      size={30}
      aria-label={isDark ? 'Use light colours' : 'Use dark colours'}
      onClick={toggleColorScheme}
    >
      {isDark ? <Sun size={16} /> : <Moon size={16} />}
    </ActionIcon>
  );
}

export function Shell(): ReactNode {
  const connected = useEvents();
  const trouble = useTrouble(connected);
  const [location] = useLocation();
  const [menuIsOpen, menu] = useDisclosure();
  const [formIsOpen, form] = useDisclosure();
  useHotkeys([['n', form.open]]);
  useEffect(() => void window.scrollTo(0, 0), [location]);
  return (
    <AppShell
      header={{ height: 52 }}
      navbar={{ width: 200, breakpoint: 'md', collapsed: { mobile: !menuIsOpen } }}
      padding={{ base: 'sm', sm: 'lg' }}
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="xs" wrap="nowrap">
          <Button component="a" href="#main" size="xs" className="skip">
            Skip to the page
          </Button>
          <Burger
            opened={menuIsOpen}
            onClick={menu.toggle}
            hiddenFrom="md"
            size="sm"
            aria-label="Menu"
            aria-expanded={menuIsOpen}
          />
          <Group gap="xs" wrap="nowrap" mr="auto">
            <Image src={logo} alt="" w={24} />
            <Text fw={650} visibleFrom="xs">
              Rouse
            </Text>
          </Group>
          {connected !== undefined && (
            <Badge variant="dot" color={trouble ? 'red' : 'teal'} bd={0} bg="none" px={4} role="status">
              {!connected ? 'Offline' : trouble ? 'Stalled' : 'Live'}
            </Badge>
          )}
          <SchemeSwitch />
          <PressButton size="xs" icon={Plus} onPress={form.open} aria-keyshortcuts="n">
            New bead
          </PressButton>
        </Group>
      </AppShell.Header>
      <AppShell.Navbar
        p="xs"
        display={{ base: menuIsOpen ? 'flex' : 'none', md: 'flex' }}
        onClick={menu.close}
      >
        <Navigation />
      </AppShell.Navbar>
      <AppShell.Main id="main" tabIndex={-1} style={{ outline: 0 }}>
        {trouble && <Banner trouble={trouble} />}
        <OpenNewBead value={form.open}>
          <Pages />
        </OpenNewBead>
      </AppShell.Main>
      <NewBead opened={formIsOpen} onClose={form.close} />
    </AppShell>
  );
}
