operator:
  upgradeCRD: true
  resources:
    requests: {cpu: 200m, memory: 300Mi}
    limits: {cpu: 500m, memory: 700Mi}
# NFD is a component of its own.
nfd: {enabled: false}
driver:
  enabled: true
  # The chart's 595.91.07 breaks EFA on GB200 and GB300; the DRA driver needs 580 or later.
  version: "580.173.02"
  kernelModuleType: auto
  # nvidia-peermem needs MOFED, and without it blocks the whole stack.
  rdma: {enabled: false}
  upgradePolicy: {maxParallelUpgrades: 5}
# Must equal the DRA driver's nvidiaDriverRoot while the operator owns the driver.
hostPaths: {driverInstallDir: /run/nvidia/driver}
toolkit: {enabled: true}
gdrcopy: {enabled: true}
gfd: {enabled: true}
migManager: {enabled: true}
ccManager: {enabled: false}
kataSandboxDevicePlugin: {enabled: false}
# The one advertiser of GPUs; the DRA driver leaves them alone.
devicePlugin:
  enabled: true
  env:
    # Xid 109, a context switch timeout, does not mark a GPU unhealthy.
    - {name: DP_DISABLE_HEALTHCHECKS, value: "109"}
    - {name: DEVICE_LIST_STRATEGY, value: "cdi-cri,cdi-annotations,volume-mounts"}
validator:
  plugin:
    # The test pod needs a free GPU, which a busy node lacks.
    env: [{name: WITH_WORKLOAD, value: "false"}]
# NVSentinel's GPU monitor talks to this host engine.
dcgm: {enabled: true}
dcgmExporter:
  # honorLabels keeps the workload's pod and namespace on a series, in place of the exporter's.
  serviceMonitor: {enabled: true, interval: 30s, honorLabels: true}
  config:
    create: true
    name: dcgm-exporter
    data: |
      DCGM_FI_DRIVER_VERSION, label, Driver release
      DCGM_FI_DEV_GPU_UTIL, gauge, Percent of time with a kernel running
      DCGM_FI_DEV_MEM_COPY_UTIL, gauge, Percent of time with memory in use
      DCGM_FI_DEV_ENC_UTIL, gauge, Video encoder load in percent
      DCGM_FI_DEV_DEC_UTIL, gauge, Video decoder load in percent
      DCGM_FI_DEV_FB_USED, gauge, MiB of GPU memory taken
      DCGM_FI_DEV_FB_FREE, gauge, MiB of GPU memory left
      DCGM_FI_DEV_SM_CLOCK, gauge, Multiprocessor MHz
      DCGM_FI_DEV_MEM_CLOCK, gauge, Memory MHz
      DCGM_FI_DEV_GPU_TEMP, gauge, Degrees Celsius at the die
      DCGM_FI_DEV_MEMORY_TEMP, gauge, Degrees Celsius at the memory
      DCGM_FI_DEV_POWER_USAGE, gauge, Watts drawn
      DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION, counter, Millijoules used
      DCGM_FI_DEV_POWER_VIOLATION, counter, Time slowed by the power cap
      DCGM_FI_DEV_THERMAL_VIOLATION, counter, Time slowed by heat
      DCGM_FI_DEV_SYNC_BOOST_VIOLATION, counter, Time slowed by sync boost
      DCGM_FI_DEV_BOARD_LIMIT_VIOLATION, counter, Time slowed by the board limit
      DCGM_FI_DEV_LOW_UTIL_VIOLATION, counter, Time slowed for lack of work
      DCGM_FI_DEV_RELIABILITY_VIOLATION, counter, Time slowed by the reliability limit
      DCGM_FI_DEV_XID_ERRORS, gauge, Latest Xid code
      DCGM_FI_DEV_RETIRED_SBE, counter, Pages retired after single-bit errors
      DCGM_FI_DEV_RETIRED_DBE, counter, Pages retired after double-bit errors
      DCGM_FI_DEV_RETIRED_PENDING, counter, Pages waiting to be retired
      DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS, counter, Rows remapped after correctable errors
      DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS, counter, Rows remapped after uncorrectable errors
      DCGM_FI_DEV_ROW_REMAP_FAILURE, gauge, 1 once a row could not be remapped
      DCGM_FI_DEV_PCIE_REPLAY_COUNTER, counter, PCIe replays
      DCGM_FI_DEV_GPU_NVLINK_ERRORS, gauge, NVLink error code
      DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL, counter, NVLink traffic on all lanes
      DCGM_FI_DEV_NVLINK_BANDWIDTH_L0, counter, NVLink traffic on lane 0
      DCGM_FI_DEV_VGPU_LICENSE_STATUS, gauge, State of the vGPU licence
      DCGM_FI_PROF_PCIE_TX_BYTES, counter, PCIe traffic sent
      DCGM_FI_PROF_PCIE_RX_BYTES, counter, PCIe traffic received
      DCGM_FI_PROF_NVLINK_TX_BYTES, counter, NVLink payload sent
      DCGM_FI_PROF_NVLINK_RX_BYTES, counter, NVLink payload received
      DCGM_FI_PROF_GR_ENGINE_ACTIVE, gauge, Busy share of the graphics engine
      DCGM_FI_PROF_SM_ACTIVE, gauge, Busy share of the multiprocessors
      DCGM_FI_PROF_SM_OCCUPANCY, gauge, Filled share of the warp slots
      DCGM_FI_PROF_DRAM_ACTIVE, gauge, Busy share of the memory interface
      DCGM_FI_PROF_PIPE_TENSOR_ACTIVE, gauge, Busy share of the tensor cores
      DCGM_FI_PROF_PIPE_FP64_ACTIVE, gauge, Busy share of the FP64 units
      DCGM_FI_PROF_PIPE_FP32_ACTIVE, gauge, Busy share of the FP32 units
      DCGM_FI_PROF_PIPE_FP16_ACTIVE, gauge, Busy share of the FP16 units
