# Runs commands side by side, each with a log of its own. Source it from the checkout's root; it is no command.
#
# Most tests of a lock wait, but fail if a lease runs out while they are denied the processor. So only TEST_JOBS of
# those jobs run at a time, and work that only computes runs beside them at the lowest priority.

jobs=() idle_jobs=()

# job NAME COMMAND...: queues a program, or an exported function.
job() { jobs+=("run_job $(printf '%q ' "$@")"); }

# idle_job NAME COMMAND...: the same for one that has no time limits, and can live on what the others leave.
idle_job() { idle_jobs+=("run_job $(printf '%q ' "$@")"); }

# Runs each queue in its order. All jobs run, and if any failed, so does this.
run_jobs() {
    local failed=false mark
    rm -rf .build/logs
    mkdir -p .build/logs
    export -f run_job run_queue
    # A pipeline, since the shell's background jobs would not hear a Ctrl-C.
    { nice -n 19 bash -c 'run_queue "$@"' - 1 ${idle_jobs[@]+"${idle_jobs[@]}"} >&3 |
        run_queue "$TEST_JOBS" "${jobs[@]}"; } 3>&1 || failed=true
    $failed || return 0
    for mark in .build/logs/*.failed; do
        printf '\n=== The end of %s\n' "${mark%.failed}.log"
        tail -n 150 "${mark%.failed}.log"
    done
    printf '\nFAILED: %s\n' "$(cd .build/logs && echo *.failed | sed 's/\.failed//g')"
    return 1
}

# run_queue WIDTH COMMAND_LINE...
run_queue() { (($# == 1)) || printf '%s\0' "${@:2}" | xargs -0 -n 1 -P "$1" bash -c; }

run_job() {
    local log=.build/logs/$1.log result=passed
    bash -euo pipefail -c '"$@"' "$1" "${@:2}" >"$log" 2>&1 </dev/null || { result=FAILED; touch "${log%.log}.failed"; }
    printf '%s  %-20s %4d s  %s\n' "$result" "$1" "$SECONDS" \
        "$(grep -Eo 'Tests run: [0-9]+, .*Skipped: [0-9]+$|Sold [0-9]+ of [0-9]+' "$log" | paste -sd';' - | cut -c1-200)"
    grep -o 'NOT RUN.*' "$log" || true
    [[ $result == passed ]]
}
