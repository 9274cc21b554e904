import { randomUUID } from 'node:crypto';

/** What the model does with its turn. */
export type Move = ({ shell: string } | { tool: string; input: object } | { say: string }) & {
  /** What the turn is billed, if not `TURN`. */
  bill?: Bill;
};

interface Dialect {
  path: string;
  /** Occurs in a request once for each tool call that has been answered. */
  toolResult: string;
  events(move: Move, bill: Bill, body: string): ({ type?: string } & Record<string, unknown>)[];
  ending?: string;
}

export type Bill = Record<'fresh' | 'cached' | 'output', number>;

export const TURN: Bill = { fresh: 100, cached: 40, output: 10 };
export const totalOf = ({ fresh, cached, output }: Bill): number => fresh + cached + output;

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/** The call that a move makes, in a dialect whose shell tool has this name and takes this input. */
function callOf(move: Exclude<Move, { say: string }>, shell: string, input: (command: string) => object) {
  return 'tool' in move ? { name: move.tool, input: move.input } : { name: shell, input: input(move.shell) };
}

/** OpenClaw's and OpenCode's. */
const chat: Dialect = {
  path: '/chat/completions',
  toolResult: '"role":"tool"',
  ending: 'data: [DONE]\n\n',
  events(move, bill, body) {
    const shell = body.includes('"name":"bash"') ? 'bash' : 'exec';
    const call = ({ name, input }: ReturnType<typeof callOf>): object => ({
      index: 0,
      id: newId('call'),
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    });
    const delta =
      'say' in move
        ? { content: move.say }
        : { tool_calls: [call(callOf(move, shell, (command) => ({ command })))] };
    return [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: 'say' in move ? 'stop' : 'tool_calls' }],
        usage: {
          prompt_tokens: bill.fresh + bill.cached,
          prompt_tokens_details: { cached_tokens: bill.cached },
          completion_tokens: bill.output,
          total_tokens: totalOf(bill),
        },
      },
    ];
  },
};

const claude: Dialect = {
  path: '/messages',
  toolResult: '"type":"tool_result"',
  events(move, bill, body) {
    const call = 'say' in move ? undefined : callOf(move, 'Bash', (command) => ({ command }));
    const [block, delta] =
      'say' in move
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: move.say },
          ]
        : [
            { type: 'tool_use', id: newId('toolu'), name: call?.name, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(call?.input) },
          ];
    const usage = { input_tokens: bill.fresh, cache_read_input_tokens: bill.cached, output_tokens: 0 };
    return [
      {
        type: 'message_start',
        message: { id: newId('msg'), role: 'assistant', model: JSON.parse(body).model, content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: 'say' in move ? 'end_turn' : 'tool_use' },
        usage: { output_tokens: bill.output },
      },
      { type: 'message_stop' },
    ];
  },
};

const codex: Dialect = {
  path: '/responses',
  toolResult: '"type":"function_call_output"',
  events(move, bill) {
    const id = newId('resp');
    const call =
      'say' in move ? undefined : callOf(move, 'exec_command', (cmd) => ({ cmd, yield_time_ms: 30_000 }));
    const item =
      'say' in move
        ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: move.say }] }
        : {
            type: 'function_call',
            call_id: newId('call'),
            name: call?.name,
            arguments: JSON.stringify(call?.input),
          };
    const usage = {
      input_tokens: bill.fresh + bill.cached,
      input_tokens_details: { cached_tokens: bill.cached },
      output_tokens: bill.output,
      total_tokens: totalOf(bill),
    };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

const gemini: Dialect = {
  path: ':streamGenerateContent',
  toolResult: '"functionResponse"',
  events(move, bill) {
    const call = 'say' in move ? undefined : callOf(move, 'run_shell_command', (command) => ({ command }));
    const part =
      'say' in move ? { text: move.say } : { functionCall: { name: call?.name, args: call?.input } };
    const usageMetadata = {
      promptTokenCount: bill.fresh + bill.cached,
      cachedContentTokenCount: bill.cached,
      candidatesTokenCount: bill.output,
      totalTokenCount: totalOf(bill),
    };
    return [
      { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata },
    ];
  },
};

export const DIALECTS = [chat, claude, codex, gemini];
