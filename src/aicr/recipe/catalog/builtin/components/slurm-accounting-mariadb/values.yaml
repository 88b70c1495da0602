# slinky-slurm's accounting.storageConfig names this host, database, user and Secret.
fullnameOverride: mariadb
mariadb:
  database: slurm_acct_db
  username: slurm
  passwordSecretKeyRef: {name: mariadb-password, key: password, generate: true}
  rootPasswordSecretKeyRef: {name: mariadb-root, key: password, generate: true}
  # One server, sized and tuned as Slinky's installation guide advises.
  replicas: 1
  galera: {enabled: false}
  storage: {size: 16Gi}
  myCnf: |
    [mariadb]
    bind-address=*
    binlog_format=row
    default_storage_engine=InnoDB
    innodb_autoinc_lock_mode=2
    innodb_buffer_pool_size=4096M
    innodb_lock_wait_timeout=900
    innodb_log_file_size=1024M
    max_allowed_packet=256M
