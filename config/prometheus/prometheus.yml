global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: askonce
    # A read-only key that is bound to no knowledge base will do.
    authorization:
      credentials_file: /run/secrets/askonce_key
    static_configs:
      - targets: ["gateway-1:8080", "gateway-2:8080"]
