// The commands that use Redis or start agents. They are built into a file of their own, which short commands never read.
export const load = {
  demo: () => import('./fleet/demo.ts'),
  dispatch: () => import('./dispatch.ts'),
  doctor: () => import('./doctor.ts'),
  drain: () => import('./fleet/drain.ts'),
  init: () => import('./init.ts'),
  serve: () => import('./fleet/serve.ts'),
  up: () => import('./fleet/up.ts'),
};
