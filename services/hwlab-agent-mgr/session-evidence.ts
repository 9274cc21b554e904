import { DRY_RUN_NOTE, sessionView, type SessionRun } from '../../shared/domain/session.ts';

/** A finished session's files, as HWLAB lists evidence. */
export function sessionEvidence(run: SessionRun): object[] {
  const { agentSessionId, projectId, health, skills } = sessionView(run);
  return (run.outcome ? run.artifacts : []).map(({ name, sha256, sizeBytes }, index) => ({
    evidenceId: `evd_${agentSessionId.slice('agt_'.length)}_${index + 1}`,
    agentSessionId,
    projectId,
    serviceId: run.worker,
    name,
    uri: `evidence://${projectId}/${agentSessionId}/${sha256}`,
    sha256,
    sizeBytes,
    createdAt: run.finishedAt,
    health,
    skills,
    note: DRY_RUN_NOTE,
  }));
}
