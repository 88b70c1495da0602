"""Running a controller's own image in a sandbox pod, as a kubelet and a container runtime would."""
