# Prometheus alerts on the meters of the Spring starter. Copy this file, and fit the two thresholds to your work.
groups:
  - name: holdfast
    rules:
      - alert: HoldfastHoldLost
        expr: sum without (mode) (increase(holdfast_losses_total[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} lost a hold before its release"
          description: Its work may have run unprotected. Its log has the key and the token. Check what it wrote since.

      # A leader holds its key for life, so leave out the services that elect one.
      - alert: HoldfastHoldGrowsOld
        expr: holdfast_oldest_hold_seconds > 15 * 60
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has held a key for {{ $value | humanizeDuration }}"
          description: Find the key and its waiters with `holdfast watch`.

      - alert: HoldfastStoreErrors
        expr: sum without (mode) (increase(holdfast_store_errors_total[3m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The lock store keeps failing for {{ $labels.instance }}"
          description: No key needs freeing. Find the cause with `holdfast check`.

      # For daily jobs. Give any other a rule of its own, by its label `name`. The largest value counts, since an instance
      # that has seen no success counts from its own start.
      - alert: HoldfastJobStopped
        expr: max by (job, namespace, name) (holdfast_job_since_success_seconds) > 26 * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The job {{ $labels.name }} has not succeeded for {{ $value | humanizeDuration }}"
          description: See its last run with `holdfast jobs {{ $labels.name }}`.
