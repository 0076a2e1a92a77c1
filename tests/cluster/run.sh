#!/usr/bin/env bash
# Run a study through a real one-node Slurm, and compare its results with a local run's.
# The cluster lives in its own network and mount namespaces, so it touches none that the machine has.
set -euo pipefail

slopewise=$(realpath --no-symlinks "${1:?usage: run.sh PATH_TO_SLOPEWISE}")
here=$(dirname "$(realpath "$0")")
PATH=$PATH:/usr/sbin:/sbin

if [[ ${2:-} != inside ]]; then
    for program in slurmctld slurmd sbatch munged ip unshare; do
        if ! command -v "$program" > /dev/null; then
            echo "$program is missing: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2
            exit 1
        fi
    done
    ((EUID == 0)) || { echo "the test cluster needs root, for its namespaces" >&2 && exit 1; }
    exec unshare --net --mount "$0" "$slopewise" inside
fi

work=$(mktemp -d)
daemons=()
stop() {
    local status=$?
    ((status == 0)) || tail -n 20 "$work"/*.log >&2 || true
    timeout 10 scancel --user root 2> /dev/null || true
    kill "${daemons[@]}" 2> /dev/null || true
    wait
    rm -rf "$work"
}
trap stop EXIT

ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo ignores a network that has only 127.0.0.1

chmod 755 "$work"
mkdir "$work"/{etc,state,spool}
sed "s|@HOST@|$(hostname -s)|; s|@WORK@|$work|; s|@CPUS@|$(nproc)|" "$here/slurm.conf" > "$work/etc/slurm.conf"
mount --bind "$work/etc" /etc/slurm # the executor plugin drops SLURM_CONF

mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &> "$work/munged.log" &
daemons+=($!)
wait_for() {
    for _ in $(seq 60); do "$@" && return || sleep 0.5; done
    echo "timed out waiting for: $*" >&2 && return 1
}
wait_for test -S "$work/munge.socket"
slurmctld -D &> "$work/slurmctld.log" &
daemons+=($!)
slurmd -D &> "$work/slurmd.log" &
daemons+=($!)
node_is_idle() { [[ $(sinfo --noheader --format %t 2> /dev/null) == idle ]]; }
wait_for node_is_idle

"$slopewise" simulate "$here/study.yaml" --out "$work/local"
# sacct, the plugin's default, needs an accounting database.
"$slopewise" simulate "$here/study.yaml" --out "$work/slurm" --profile slurm --retries 0 \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 \
    --seconds-between-status-checks 2

diff --recursive "$work"/{local,slurm}/replications
diff "$work"/{local,slurm}/summary.csv
diff "$work"/{local,slurm}/failures.csv
test -s "$work/slurm/report.html"

files=$(find "$work/slurm/replications" -name '*.parquet' | wc -l)
jobs=$(squeue --noheader --states COMPLETED | wc -l)
((0 < jobs && jobs < files)) || { echo "$files files took $jobs jobs: not grouped" >&2 && exit 1; }
echo "Slurm ran $jobs jobs. Their $files parquet files and the summary equal the local run's, byte for byte."
