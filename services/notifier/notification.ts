// Turns events of the log into what receivers are told.
import type { NotifiedType } from '../../shared/config/notify-fields.ts';
import type { FleetEvent } from '../../shared/domain/schemas/events.ts';
import { newId, sha256 } from '../../shared/support/ids.ts';
import { clip, headline, oneLine, plural, shellWord } from '../../shared/support/text.ts';
import { iso } from '../../shared/support/time.ts';

export type NotifiedEvent = Extract<FleetEvent, { type: NotifiedType }>;

const MAX_DETAIL = 4000;
/** Keeps a full digest within the 100 kB that web frameworks commonly take. */
const MAX_DETAIL_IN_DIGEST = 200;

/** One message. A command and a webhook get it as JSON. */
export interface Notification {
  /** The same in every try, and for every receiver. */
  id: string;
  type: NotifiedType | 'digest' | 'test';
  at: string;
  project: string;
  /** One line. */
  summary: string;
  /** The question, or the reason. */
  detail?: string;
  /** The command with which a person can go on. */
  next?: string;
  /** Its page in the dashboard. It holds no login. */
  url?: string;
  beadId?: string;
  title?: string;
  runId?: string;
  role?: string;
  branch?: string;
  commit?: string;
  /** Of a digest. */
  events?: Notification[];
}

/** Where messages come from. */
export interface Origin {
  project: string;
  dashboardUrl?: string;
  /** Hides the secrets that this process knows. */
  mask(text: string): string;
}

type Wording = Omit<Notification, 'id' | 'type' | 'at' | 'project' | 'url'> & { page: string };

function idleDetail({
  questions,
  reviews,
  parked,
}: Extract<FleetEvent, { type: 'idle' }>): string | undefined {
  const waiting = [
    questions > 0 && plural(questions, 'question'),
    reviews > 0 && plural(reviews, 'review'),
    parked > 0 && plural(parked, 'parked bead'),
  ].filter(Boolean);
  return waiting.length > 0 ? `Waiting for you: ${waiting.join(', ')}.` : undefined;
}

/** A reason is given without the output that it quotes, which is where a secret is most likely to be. */
function wordingOf(event: NotifiedEvent, titleOf: (beadId: string) => string): Wording {
  if (event.type === 'idle') {
    const summary = `Rouse is idle, with ${plural(event.done, 'bead')} done`;
    return { summary, detail: idleDetail(event), next: 'rouse status', page: '/' };
  }
  if (event.type === 'paused') {
    const { role, pause } = event;
    const [summary, next] = [`The ${role} role is paused`, `rouse resume ${shellWord(role)}`];
    return { role, summary, detail: headline(pause.reason), next, page: '/' };
  }
  const { beadId } = event;
  const title = titleOf(beadId);
  const about = (verb: string, folder = 'beads'): Wording => ({
    beadId,
    title,
    summary: oneLine(`${beadId} ${verb}: ${title}`),
    page: `/${folder}/${encodeURIComponent(beadId)}`,
  });
  const id = shellWord(beadId);
  switch (event.type) {
    case 'question':
      return {
        ...about('has a question'),
        runId: event.runId,
        detail: event.text,
        next: `rouse answer ${id} TEXT`,
      };
    case 'review': {
      const { runId, commit, reason } = event;
      return {
        ...about('waits for your review', 'review'),
        runId,
        commit,
        detail: headline(reason),
        next: `rouse diff ${id}`,
      };
    }
    case 'parked':
      return { ...about('is parked'), detail: headline(event.reason), next: `rouse why ${id}` };
    case 'landed': {
      const { runId, branch, commit } = event;
      return { ...about(`landed on ${branch}`), runId, branch, commit };
    }
  }
}

function notification(
  header: Pick<Notification, 'id' | 'type' | 'at'>,
  { page, ...wording }: Wording,
  { project, dashboardUrl }: Origin,
): Notification {
  return { ...header, project, ...wording, url: dashboardUrl && `${dashboardUrl}${page}` };
}

/** The time tells apart the events of different projects, and of a state directory that was restored. */
function eventId({ seq, at, type }: NotifiedEvent): string {
  return `evt_${sha256(`${seq} ${at} ${type}`).slice(0, 24)}`;
}

/** One event makes a message of its own, and several make a digest. */
export function notificationOf(
  events: readonly [NotifiedEvent, ...NotifiedEvent[]],
  titleOf: (beadId: string) => string,
  origin: Origin,
): Notification {
  const one = (event: NotifiedEvent, maxDetail: number): Notification => {
    // Masked before anything is cut, since half a secret is no longer found.
    const masked = JSON.parse(JSON.stringify(event), (key, value: unknown) =>
      ['text', 'reason'].includes(key) ? origin.mask(String(value)) : value,
    ) as NotifiedEvent;
    const wording = wordingOf(masked, (beadId) => origin.mask(titleOf(beadId)));
    const detail = wording.detail && clip(wording.detail, maxDetail);
    return notification(
      { id: eventId(event), type: event.type, at: event.at },
      { ...wording, detail },
      origin,
    );
  };
  if (events.length === 1) return one(events[0], MAX_DETAIL);

  const all = events.map((event) => one(event, MAX_DETAIL_IN_DIGEST));
  const counts = [...Map.groupBy(all, ({ type }) => type)].map(([type, some]) => `${type} ${some.length}`);
  const id = `dig_${sha256(all.map((each) => each.id).join()).slice(0, 24)}`;
  const summary = `${all.length} events: ${counts.join(', ')}`;
  const header = { id, type: 'digest', at: (events.at(-1) ?? events[0]).at } as const;
  return notification(header, { summary, next: 'rouse status', page: '/', events: all }, origin);
}

export function testNotification(origin: Origin): Notification {
  const wording = { summary: 'A test from Rouse', detail: 'Notifications reach you here.', page: '/' };
  return notification({ id: newId('test'), type: 'test', at: iso() }, wording, origin);
}
