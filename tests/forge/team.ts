import { shop } from '../landing/shop.ts';
import type { LedgerKind } from '../support/project.ts';

/** Each run adds a line to its bead's own file, and keeps its prompt, its variables and the files that it found. */
export const WORK = `
n=$(ls "$HOME/seen" | grep -c "^$name.*prompt" || true)
cp "$ROUSE_PROMPT_FILE" "$HOME/seen/$name-$n.prompt"; env > "$HOME/seen/$name-$n.env"; tail -n 9 *.txt > "$HOME/seen/$name-$n.files"
test ! -e "$HOME/$name-$n.sh" || . "$HOME/$name-$n.sh"
echo "work $n" >> "$name.txt"`;

/** A shop whose `origin` is `remote`, and whose beads become pull requests. */
export function team(
  remote: (home: string) => string,
  token: string,
  fields: object = {},
  kind?: LedgerKind,
) {
  const it = shop(WORK, {}, kind);
  const { project, user } = it;
  const setMap = (forge: object) =>
    project.setMap({
      dev: it.entry(WORK, {
        merge: undefined,
        deliver: 'pr',
        forge: { pollSeconds: 0.1, ...forge },
        ...fields,
      }),
    });
  Object.assign(project.env, { ROUSE_FORGE_TOKEN: token, ROUSE_LEASE_SECONDS: '6' });
  user(`mkdir "$HOME/seen"; git remote add origin '${remote(project.base)}'`);
  it.inCheck('env >> "$HOME/seen/check.env"');
  return {
    ...it,
    setMap,
    /** What a run saw: `one-0.prompt`, `one-1.files`. */
    seen: (name: string) => user(`cat "$HOME/seen/${name}"`),
    /** Has a bead's run of this number, from 0, first run a script. */
    inRun: (run: string, script: string) => project.write(`../${run}.sh`, `${script}\n`),
    /** A person commits to a branch of the remote, from a clone of their own. */
    push: (branch: string, script: string) =>
      user(
        `url=$(git remote get-url origin); cd "$(mktemp -d -p "$HOME")"; git clone -q -b '${branch}' "$url" .; ${script}; git add .; git commit -qm 'By a person'; git push -q; git rev-parse HEAD`,
      ),
    /** Runs git on a fresh copy of the remote's branches, which are `remote/NAME`. */
    remote: (args: string) =>
      user(`git fetch -q origin '+refs/heads/*:refs/remotes/remote/*' --refmap=; git ${args}`),
    /** The files, of all that Rouse keeps and the agents and checks saw, that hold the token. */
    leaks: () => user(`grep -rlF '${token}' "$HOME" || true`),
  };
}
