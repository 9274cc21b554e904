import { join } from 'node:path';
import { Database } from '../../shared/store/database.ts';

/** Changes the state directory's database behind Rouse's back. */
export function tamper({ stateDir }: { stateDir: string }, sql: string) {
  const db = new Database(join(stateDir, 'state.db'));
  db.exec(sql);
  db.close();
}
