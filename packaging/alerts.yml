# Prometheus alert rules for the metrics of `avdaq status --prometheus`.
groups:
  - name: avdaq
    rules:
      - alert: AvdaqChannelStale
        expr: avdaq_channel_state{state="stale"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} channel {{ $labels.channel }} {{ $labels.name }} has no recent samples"
      - alert: AvdaqChannelSkipped
        expr: avdaq_channel_state{state="skipped"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} channel {{ $labels.channel }} {{ $labels.name }} has only skipped samples"
      - alert: AvdaqChannelStuck
        expr: avdaq_channel_state{state="stuck"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} channel {{ $labels.channel }} {{ $labels.name }} is stuck at one value"
      # One heavy truck can clip a gauge, so this waits too.
      - alert: AvdaqChannelClipping
        expr: avdaq_channel_state{state="clipping"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} channel {{ $labels.channel }} {{ $labels.name }} is clipping at its range"
      - alert: AvdaqRecordingsOverlap
        expr: avdaq_overlapping_channels > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} has two recordings over one stretch; check its clock, and run avdaq verify"
      - alert: AvdaqDiskLow
        expr: avdaq_disk_left_seconds < 7 * 86400 or avdaq_disk_free_bytes < 100e6
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} will soon have a full disk"
      - alert: AvdaqSyncOverdue
        expr: avdaq_sync_overdue == 1
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} has had no sync that ended well for too long"
      - alert: AvdaqClockNotSynced
        expr: avdaq_clock_synced == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} has a clock that is not synchronised"
      - alert: AvdaqBoxNeedsAttention
        expr: avdaq_box_state{state="attention"} == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} needs attention; run avdaq status"
      # The first half is for `status --nats` in the office. The second is for a box that sends its
      # own metrics, and lasts for a day after they stop. A box that has left the office's list of
      # keys was taken away on purpose.
      - alert: AvdaqBoxSilent
        expr: >-
          avdaq_box_state{state="silent"} == 1
          or (present_over_time(avdaq_box_state{state="ok"}[1d]) unless avdaq_box_state
          unless ignoring (site, box, source, state) avdaq_keys_listed)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}/{{ $labels.box }} is silent"
      - alert: AvdaqStatusOutdated
        expr: time() - avdaq_status_timestamp_seconds > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has stopped writing its status"
