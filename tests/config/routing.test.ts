import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createProject } from '../support/project.ts';

function teamOf(...labels: string[]) {
  const entries = labels.map((label) => [label, { agentId: label.startsWith('dev') ? 'dev' : label }]);
  const agentMap = loadAgentMap(createProject().setMap(Object.fromEntries(entries)));
  return (bead: { labels?: string[]; assignee?: string }) => agentMap.route(bead).map(({ label }) => label);
}

test('routes by the most labels, then by each, and triages a bead without any', () => {
  const route = teamOf('dev', 'dev-backend', 'dev-backend-urgent', 'qa', 'eng-mgr');
  expect(route({})).toEqual(['eng-mgr']);
  expect(route({ labels: ['backend', 'dev'] })).toEqual(['dev-backend']);
  expect(route({ labels: ['urgent', 'qa', 'backend', 'Dev'] })).toEqual(['dev-backend-urgent']);
  expect(route({ labels: ['qa', 'dev', 'design'] })).toEqual(['dev', 'qa']);
  expect(route({ labels: ['design'] })).toEqual([]);
});

test('sends an assigned bead to its actor, or leaves it alone', () => {
  const route = teamOf('dev', 'qa');
  expect(route({ labels: ['dev'], assignee: 'qa-agent' })).toEqual(['qa']);
  expect(route({ labels: ['dev'], assignee: 'person' })).toEqual([]);
});

test('routes alike whatever the order of the labels, and wakes a role once', async () => {
  const route = teamOf('dev', 'dev-backend', 'dev-frontend', 'qa', 'eng-mgr', 'eng-mgr-qa');
  const labels = fc.shuffledSubarray([
    'dev',
    'backend',
    'frontend',
    'dev-backend',
    'qa',
    'eng-mgr',
    'design',
  ]);
  await fc.assert(
    fc.property(labels, (some) => {
      const routed = route({ labels: some });
      expect(routed).toEqual(route({ labels: some.toSorted() }));
      expect(routed.filter((label) => label.startsWith('dev')).length).toBeLessThan(2);
    }),
    { seed: 1 },
  );
});

test('survives a map without eng-mgr, and a bead with many labels that spell each other', () => {
  const key = `${'a-'.repeat(60)}z`;
  const route = teamOf('dev', key);
  expect(route({})).toEqual([]);
  expect(route({ labels: ['dev', ...Array.from({ length: 6 }, (_, n) => `a${'-a'.repeat(n)}`)] })).toEqual([
    'dev',
  ]);
});
