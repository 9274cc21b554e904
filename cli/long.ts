// The commands that use Redis or start agents. They are built into a file of their own, which short commands never read.
export const load = {
  demo: () => import('./launch/demo.ts'),
  detach: () => import('./launch/detach.ts'),
  dispatch: () => import('./dispatch.ts'),
  doctor: () => import('./doctor/doctor.ts'),
  drain: () => import('./launch/drain.ts'),
  init: () => import('./init/init.ts'),
  keptWorkspaces: () => import('../services/worker/workspace/kept.ts'),
  mcp: () => import('./mcp/server.ts'),
  pruneCaches: () => import('./prune-caches.ts'),
  serve: () => import('./launch/serve.ts'),
  service: () => import('./service/service.ts'),
  up: () => import('./launch/up.ts'),
};
