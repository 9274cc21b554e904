// Loaded only for a bd ledger, so that commands on the embedded one start sooner.
export { BdLedger } from './ledger.ts';
export { BdUpstream } from './upstream.ts';
export { findBd } from './program.ts';
