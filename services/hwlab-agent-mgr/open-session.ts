import type { HwlabService } from '../../shared/domain/session.ts';
import type { Output } from '../../shared/protocol/catalog.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { newId } from '../../shared/support/ids.ts';

/** Claims a bead, and creates the session in which an HWLAB worker will take it up. */
export function openSession(
  client: Client,
  { id, skills }: HwlabService,
  bead: { beadId: string; role: string; direct?: boolean },
  project: string,
): Promise<Output<'startRun'>> {
  const projectId = `prj_${project.replaceAll('.', '-')}`;
  return client.startRun({ ...bead, runId: newId('agt'), worker: id, session: { projectId, skills } });
}
