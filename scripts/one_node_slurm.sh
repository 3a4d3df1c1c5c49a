#!/usr/bin/env bash
# A one-node Slurm on loopback, to try `--profile slurm` on. It needs root, and Debian's slurm-wlm
# and munge. All its state lies in DIR, and it leaves the machine's own Slurm and munge alone.
#
#   scripts/one_node_slurm.sh start DIR && export PATH="DIR/bin:$PATH"
#   scripts/one_node_slurm.sh stop DIR
set -euo pipefail

fail() {
    echo "error: $*" >&2
    exit 2
}

[[ $# == 2 && $1 =~ ^(start|stop)$ ]] || fail "usage: $0 start|stop DIR"
dir=$(realpath --canonicalize-missing "$2")
[[ $dir =~ ^[[:alnum:]/._-]+$ ]] || fail "slurm.conf can't hold the path $dir. Name a plainer one."
export SLURM_CONF=$dir/slurm.conf
PATH=/usr/sbin:/usr/bin:$PATH
port=${SLURM_PORT:-16817}

wait_for() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.2
    done
    return 1
}

# By its command line too, since the number in an old file may be another process's by now.
is_running() {
    [[ -s $dir/$1.pid ]] && grep --quiet --no-messages --fixed-strings "$dir/" "/proc/$(<"$dir/$1.pid")/cmdline"
}
has_ended() { ! is_running "$1"; }
node_is_idle() { [[ $(sinfo --noheader --partition main --format %t) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

configure() {
    cat >"$SLURM_CONF" <<EOF
ClusterName=jostle
SlurmctldHost=$(hostname --short)(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
# A job that is queued again waits for its credential to expire.
AuthInfo=socket=$dir/munge.socket,cred_expire=10
SlurmUser=root
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=2,batch_sched_delay=0
# Without accounting, only squeue knows how a job ended.
MinJobAge=600
ReturnToService=2
# The node is made up, so that jobs can ask for cores, memory and a GPU on any machine.
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname=$(hostname --short) NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:1
# A job in the partition urgent ends the others for good, if it needs their cores.
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=main Nodes=node Default=YES
PartitionName=gpu Nodes=node
PartitionName=urgent Nodes=node PriorityTier=2
EOF
    ln --symbolic --force /dev/null "$dir/gpu0"
    echo "Name=gpu File=$dir/gpu0" >"$dir/gres.conf"
    # Wrappers, because Snakemake's job step drops SLURM_CONF before it calls srun.
    for name in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sshare; do
        printf '#!/bin/sh\nSLURM_CONF=%s exec /usr/bin/%s "$@"\n' "$SLURM_CONF" "$name" >"$dir/bin/$name"
        chmod +x "$dir/bin/$name"
    done
}

start() {
    [[ $EUID == 0 ]] || fail "slurmd needs root."
    [[ -x /usr/sbin/slurmd && -x /usr/sbin/munged ]] || fail "apt-get install slurm-wlm munge"
    # Slurm listens on the address of the machine's name.
    [[ $(getent ahostsv4 "$(hostname)") == 127.0.0.1* ]] ||
        fail "Slurm would listen beyond loopback. Map $(hostname) to 127.0.0.1 in /etc/hosts."
    has_ended slurmctld || fail "a Slurm is running in $dir already."
    mkdir --parents "$dir"/{bin,spool,state}
    configure
    mungekey --create --force --keyfile "$dir/munge.key"
    trap stop EXIT
    munged --force --socket "$dir/munge.socket" --key-file "$dir/munge.key" \
        --pid-file "$dir/munged.pid" --log-file "$dir/munged.log" --seed-file "$dir/munge.seed" \
        2>>"$dir/munged.log"
    slurmctld -c -f "$SLURM_CONF"
    slurmd -c -f "$SLURM_CONF" -N node
    wait_for node_is_idle || fail "the node didn't come up. See the logs in $dir."
    trap - EXIT
    echo "Slurm is up. To use it: export PATH=\"$dir/bin:\$PATH\""
}

stop() {
    if is_running slurmctld; then
        squeue --noheader --format %i | xargs --no-run-if-empty scancel && wait_for queue_is_empty || true
    fi
    for daemon in slurmd slurmctld munged; do
        if is_running $daemon; then
            kill "$(<"$dir/$daemon.pid")"
            wait_for has_ended $daemon || fail "$daemon didn't stop."
        fi
    done
}

"$1"
