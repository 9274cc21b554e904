// A socket in Linux's abstract namespace, as X11 and some D-Bus sessions have, is no file: it belongs to the network,
// which a sandbox shares with its host. Only Landlock, since Linux 6.12, closes those and leaves the rest open.
// bubblewrap has no option for it and Node makes no system calls, so Perl, which git depends on, makes the two.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const PERL = '/usr/bin/perl';

/** landlock_create_ruleset, with abstract sockets and signals scoped, and then landlock_restrict_self. */
const RESTRICT = `
my $rules = pack 'Q3', 0, 0, 3;
my $fd = syscall 444, $rules, length $rules, 0;
$fd >= 0 && syscall(446, $fd, 0) == 0 or die "landlock: $!\\n";
delete $ENV{PERL_BADLANG};
exec { $ARGV[0] } @ARGV`;

/** Asks for Landlock's version. Scopes came with the sixth. */
const HAS_SCOPES = 'exit(syscall(444, 0, 0, 1) < 6)';

let isAvailable: boolean | undefined;

export function hasLandlock(): boolean {
  return (isAvailable ??=
    process.platform === 'linux' &&
    existsSync(PERL) &&
    spawnSync(PERL, ['-e', HAS_SCOPES], { env: {}, stdio: 'ignore' }).status === 0);
}

/** What goes before a command, after the options of `env`. Without the variable, Perl warns of a missing locale. */
export function landlockPrefix(): string[] {
  return hasLandlock() ? ['PERL_BADLANG=0', PERL, '-e', RESTRICT, '--'] : [];
}
