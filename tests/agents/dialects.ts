import { randomUUID } from 'node:crypto';

/** What the model does with its turn. */
export type Move = { shell: string } | { say: string };

interface Dialect {
  path: string;
  /** Occurs in a request once for each tool call that has been answered. */
  toolResult: string;
  events(move: Move): ({ type?: string } & Record<string, unknown>)[];
  ending?: string;
}

/** What each turn is billed, in every dialect. */
export const TURN = { fresh: 100, cached: 40, output: 10, total: 150 };

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '')}`;

const openclaw: Dialect = {
  path: '/chat/completions',
  toolResult: '"role":"tool"',
  ending: 'data: [DONE]\n\n',
  events(move) {
    const call = (command: string): object => ({
      index: 0,
      id: newId('call'),
      type: 'function',
      function: { name: 'exec', arguments: JSON.stringify({ command }) },
    });
    const delta = 'say' in move ? { content: move.say } : { tool_calls: [call(move.shell)] };
    return [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: 'say' in move ? 'stop' : 'tool_calls' }],
        usage: {
          prompt_tokens: TURN.fresh + TURN.cached,
          prompt_tokens_details: { cached_tokens: TURN.cached },
          completion_tokens: TURN.output,
          total_tokens: TURN.total,
        },
      },
    ];
  },
};

const claude: Dialect = {
  path: '/messages',
  toolResult: '"type":"tool_result"',
  events(move) {
    const [block, delta] =
      'say' in move
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: move.say },
          ]
        : [
            { type: 'tool_use', id: newId('toolu'), name: 'Bash', input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify({ command: move.shell }) },
          ];
    const usage = { input_tokens: TURN.fresh, cache_read_input_tokens: TURN.cached, output_tokens: 0 };
    return [
      {
        type: 'message_start',
        message: { id: newId('msg'), role: 'assistant', model: 'claude-sonnet-4-5', content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: 'say' in move ? 'end_turn' : 'tool_use' },
        usage: { output_tokens: TURN.output },
      },
      { type: 'message_stop' },
    ];
  },
};

const codex: Dialect = {
  path: '/responses',
  toolResult: '"type":"function_call_output"',
  events(move) {
    const id = newId('resp');
    const item =
      'say' in move
        ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: move.say }] }
        : {
            type: 'function_call',
            call_id: newId('call'),
            name: 'exec_command',
            arguments: JSON.stringify({ cmd: move.shell, yield_time_ms: 30_000 }),
          };
    const usage = {
      input_tokens: TURN.fresh + TURN.cached,
      input_tokens_details: { cached_tokens: TURN.cached },
      output_tokens: TURN.output,
      total_tokens: TURN.total,
    };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

export const DIALECTS = [openclaw, claude, codex];
