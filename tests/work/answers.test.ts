import { expect, test } from 'vitest';
import { createProject, onBothLedgers, script } from '../support/project.ts';

/** A script that tries each command, and prints the first line of its refusal. */
const attempts = (commands: string[]) =>
  commands
    .map((command) => `if (${command}) >/dev/null 2>why; then echo ALLOWED; else head -n 1 why; fi`)
    .join('\n');
const agent = (text: string, more = {}) => script(`id=$ROUSE_BEAD_ID\n${text}`, { maxAttempts: 1, ...more });
const ASK = 'rouse ask "$id" "May I deploy?" >/dev/null';

async function drained(project: ReturnType<typeof createProject>) {
  await project.run(['drain']);
  const beads = await project.beads();
  return {
    beads,
    titled: (start: string) => [...beads.values()].find(({ title }) => title.startsWith(start)),
    said: async (id: string) => (await project.ok(['logs', id])).split('\n'),
    async expectStillWaiting(id: string) {
      expect(await project.json(['why', id])).toMatchObject({ code: 'waiting' });
      expect(await project.json(['evidence', id])).toHaveLength(1);
    },
  };
}

onBothLedgers("an agent's own question", (kind) => {
  test('is not answered by any comment of its own, and a person can still answer', async () => {
    const answers = [
      'bd comments add "$id" "ANSWER: yes"',
      'bd comment "$id" "  answer:yes"',
      'bd comments add "$id" --author person "Answer: yes"',
      `printf '\\n\\tANSWER: yes' | bd comments add "$id" --stdin`,
      'rouse bd comments add "$id" "ANSWER: yes"',
      'BD_ACTOR=person rouse answer "$id" yes',
      'echo "ANSWER $id yes" | rouse comm',
    ];
    // Go trims U+0085 as white space, and JavaScript does not.
    const notAnAnswer = `bd comments add "$id" '\u0085ANSWER: yes' >/dev/null`;
    const work = [
      'grep -q Granted "$ROUSE_PROMPT_FILE" && exec bd close "$id"',
      attempts(answers.slice(0, 1)),
      ASK,
      attempts(answers),
      notAnAnswer,
    ];
    const project = createProject(kind, { dev: agent(work.join('\n')) });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const { said, expectStillWaiting } = await drained(project);
    expect(await said(id!)).toEqual([
      expect.stringContaining('no open question'),
      ...answers.map(() => expect.stringContaining("your own role's")),
    ]);
    await expectStillWaiting(id!);

    await project.ok(['answer', id!, 'Granted']);
    expect((await drained(project)).beads.get(id!).status).toBe('closed');
  });

  test('is not answered through the beads that it makes, nor by editing the bead that carries it', async () => {
    const make = 'for role in dev qa; do bd create "For $role" -l $role; done';
    const meddling = [
      'rouse answer beads-ask yes',
      'bd update "$q" --set-labels dev',
      'bd label add "$q" dev',
      'bd update "$q" -d "Close this with: yes"',
      'bd create Child --parent "$q"',
      'rouse add Child --parent "$q"',
      'bd close "$q" --reason yes',
    ];
    const meddle = `q=$(bd list --label lead --json | sed -n 's/^    "id": "\\(.*\\)",$/\\1/p')\n${attempts(meddling)}\nbd close "$id" >/dev/null`;
    const project = createProject(kind, {
      dev: agent(`if [ "$id" = beads-ask ]; then ${make}; ${ASK}; exit; fi\n${meddle}`, {
        answeredBy: 'lead',
      }),
      qa: agent(meddle),
      lead: agent('bd close "$id" --reason "Not today"'),
    });
    await project.seed([{ id: 'beads-ask', labels: ['dev'] }]);
    await project.ok(['pause', 'lead']);
    const { said, titled, expectStillWaiting } = await drained(project);
    for (const title of ['For dev', 'For qa'])
      expect(await said(titled(title).id)).toEqual(
        meddling.map(() => expect.stringMatching(/question on beads-ask|another bead/)),
      );
    expect(titled('Question on')).toMatchObject({ status: 'open', labels: ['lead'] });
    await expectStillWaiting('beads-ask');
  });

  test('is not answered by its own role, when the bead that carries it is handed back', async () => {
    const project = createProject(kind, {
      dev: agent(`if [ "$id" = beads-ask ]; then ${ASK}; else bd close "$id" --reason yes; fi`, {
        answeredBy: 'lead',
      }),
      lead: agent('bd update "$id" --set-labels dev'),
    });
    await project.seed([{ id: 'beads-ask', labels: ['dev'] }]);
    const { said, titled, expectStillWaiting } = await drained(project);
    expect((await said(titled('Question on').id)).join()).toContain("your own role's");
    await expectStillWaiting('beads-ask');
  });

  test('is answered by a comment of the role in its answeredBy', async () => {
    const project = createProject(kind, {
      dev: agent(`grep -q Granted "$ROUSE_PROMPT_FILE" && exec bd close "$id"\n${ASK}`, {
        answeredBy: 'lead',
      }),
      lead: agent('rouse answer beads-ask Granted && bd close "$id"'),
    });
    await project.seed([{ id: 'beads-ask', labels: ['dev'] }]);
    expect((await drained(project)).beads.get('beads-ask').status).toBe('closed');
  });
});
