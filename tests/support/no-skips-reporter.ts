import type { Reporter, TestModule } from 'vitest/node';

/** Fails the run if any test did not run, so that a missing program cannot pass for a green build. */
export default class NoSkipsReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    for (const test of modules.flatMap((module) => [...module.children.allTests('skipped')])) {
      console.error(`Skipped, which counts as a failure: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
  }
}
