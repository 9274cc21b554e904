import type { ReactNode } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import { Route, Switch, useLocation } from 'wouter';
import { BeadPage } from '../beads/BeadPage.tsx';
import { Board } from '../beads/Board.tsx';
import { GraphPage } from '../graph/GraphPage.tsx';
import { InboxPage } from '../inbox/InboxPage.tsx';
import { Overview } from '../overview/Overview.tsx';
import { Page } from '../parts/layout.tsx';
import { Fault } from '../parts/states.tsx';
import { PlanPage } from '../plan/PlanPage.tsx';
import { ReviewPage } from '../review/ReviewPage.tsx';
import { RunPage } from '../runs/RunPage.tsx';
import { RunsPage } from '../runs/RunsPage.tsx';

/** The router undoes only part of an id's escaping, so the id is read from the address itself. */
const idInAddress = (): string => decodeURIComponent(location.pathname.split('/')[2] ?? '');

export function Pages(): ReactNode {
  const [location] = useLocation();
  return (
    <ErrorBoundary
      key={location}
      fallback={<Fault>This page could not be shown. Reload it to try again.</Fault>}
    >
      <Switch>
        <Route path="/inbox" component={InboxPage} />
        <Route path="/beads" component={Board} />
        <Route path="/beads/:id">{() => <BeadPage id={idInAddress()} />}</Route>
        <Route path="/graph" component={GraphPage} />
        <Route path="/plan" component={PlanPage} />
        <Route path="/runs" component={RunsPage} />
        <Route path="/runs/:id">{() => <RunPage id={idInAddress()} />}</Route>
        <Route path="/review/:id">{() => <ReviewPage id={idInAddress()} />}</Route>
        <Route path="/" component={Overview} />
        <Route>
          <Page title="No such page">
            <Fault>The dashboard has no page at this address.</Fault>
          </Page>
        </Route>
      </Switch>
    </ErrorBoundary>
  );
}
