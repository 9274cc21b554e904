import '@fontsource-variable/inter';
import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './shell/theme.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { queryClient } from './client/queries.ts';
import { PressGuard } from './parts/PressButton.tsx';
import { Gate } from './shell/Gate.tsx';
import { theme, variables } from './shell/theme.ts';

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto">
      <Notifications limit={3} />
      <QueryClientProvider client={queryClient}>
        <PressGuard>
          <Gate />
        </PressGuard>
      </QueryClientProvider>
    </MantineProvider>
  </StrictMode>,
);
