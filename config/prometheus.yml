# Prometheus, for a daemon on the same host. See docs/metrics.md.

global:
  evaluation_interval: 1m

rule_files:
  - alerts.yml

scrape_configs:
  # The alert rules and the adoption dashboard look for this job name.
  - job_name: sharepulse
    # The figures change once a day, but Prometheus forgets a series after five minutes without a sample.
    scrape_interval: 1m
    # If the daemon asks for a sign-in, give Prometheus a copy of `server.read_token_file`:
    # authorization:
    #   credentials_file: /etc/prometheus/sharepulse.secret
    static_configs:
      - targets: ["127.0.0.1:9850"]
