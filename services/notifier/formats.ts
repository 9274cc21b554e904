// The request that each kind of address expects. Text from a bead goes only into JSON strings, never into a header.
import { Webhook } from 'standardwebhooks';
import type { Receiver } from '../../shared/config/notify-fields.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { clip, oneLine } from '../../shared/support/text.ts';
import { SECOND } from '../../shared/support/time.ts';
import type { Notification } from './notification.ts';

const LISTED_IN_DIGEST = 10;
/** In UTF-8 this stays under the 4,096 bytes past which ntfy makes an attachment of a message. */
const MAX_BODY = 1200;

export interface Post {
  url: URL;
  headers?: Record<string, string>;
  body: string;
}

/** Throws at once if the address or the secret is of no use. */
type Format = (url: URL, receiver: Receiver, secret?: string) => (notification: Notification) => Post;

/** What follows the summary in a message for people. */
function bodyOf({ detail, events = [], next }: Notification): string {
  // A digest lists first what needs a person.
  const listed = events
    .toSorted((a, b) => Number(a.type === 'landed') - Number(b.type === 'landed'))
    .slice(0, LISTED_IN_DIGEST)
    .map(({ summary }) => oneLine(summary, 100));
  const more = events.length - listed.length;
  const text = [detail, ...listed, more > 0 && `and ${more} more`].filter(Boolean).join('\n');
  const readable = text.replaceAll('\r\n', '\n').replace(/(?!\n)\p{Cc}/gu, ' ');
  return [clip(readable, MAX_BODY), next].filter(Boolean).join('\n\n');
}

function signerFor(secret: string, variable = ''): Webhook {
  try {
    return new Webhook(secret);
  } catch {
    throw new RouseError(
      'invalid',
      `${variable} must hold a secret in base64, with or without 'whsec_' before it.`,
    );
  }
}

/** Standard Webhooks. The time is that of the try, so that a late retry is not taken for a replay. */
const webhook: Format = (url, { secretEnv }, secret) => {
  const signer = secret === undefined ? undefined : signerFor(secret, secretEnv);
  return (notification) => {
    const [body, now] = [JSON.stringify(notification), new Date()];
    const headers = {
      'webhook-id': notification.id,
      'webhook-timestamp': String(Math.floor(now.getTime() / SECOND)),
      ...(signer && { 'webhook-signature': signer.sign(notification.id, now, body) }),
    };
    return { url, headers, body };
  };
};

/** Slack's mentions and links are in angle brackets. A zero-width space breaks up those that are written bare. */
function slackText(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=(?:channel|here|everyone|all)\b)/gi, '@\u200b');
}

const slack: Format = (url) => (notification) => {
  const { project, summary } = notification;
  const lines = [`${project}: ${summary}`, bodyOf(notification), notification.url].filter(Boolean);
  const plain = { mrkdwn: false, link_names: false, unfurl_links: false, unfurl_media: false };
  return { url, body: JSON.stringify({ text: slackText(lines.join('\n')), ...plain }) };
};

/** ntfy takes JSON at the server's root, with the topic inside. */
const ntfy: Format = (topicUrl, { urlEnv = 'Its url' }) => {
  const [, root = '', topic] = /^(.*\/)([\w-]+)\/?$/.exec(topicUrl.pathname) ?? [];
  if (!topic)
    throw new RouseError('invalid', `${urlEnv} must end in a topic, as https://ntfy.sh/TOPIC does.`);
  const url = Object.assign(new URL(topicUrl), { pathname: root });
  return (notification) => {
    const { project, summary, url: click } = notification;
    const [title, message] = [`${project}: ${summary}`, bodyOf(notification) || summary];
    return { url, body: JSON.stringify({ topic, title, message, click }) };
  };
};

export const FORMATS: Record<NonNullable<Receiver['format']>, Format> = { webhook, slack, ntfy };
