# The ID and VERSION_ID of a node's os-release, from its status.nodeInfo.osImage, for the time before NFD has labelled it.
# The first regular expression that matches decides, and its group is the version. A system that matches none is unknown.
# Sources: the os-release files in which-distro/os-release and chef/os_release, as osImage is their PRETTY_NAME; for Talos, siderolabs/docs;
# for Bottlerocket, published lists of nodes. EKS Auto Mode's is like "Bottlerocket (EKS Auto, Nvidia) 2026.4.23".
osImages:
  - {id: ubuntu, pattern: '^Ubuntu (\d+\.\d+)'}
  - {id: rhel, pattern: '^Red Hat Enterprise Linux (\d+\.\d+)'}
  - {id: rocky, pattern: '^Rocky Linux (\d+\.\d+)'}
  - {id: ol, pattern: '^Oracle Linux Server (\d+\.\d+)'}
  - {id: almalinux, pattern: '^AlmaLinux (\d+\.\d+)'}
  - {id: centos, pattern: '^CentOS (?:Linux|Stream) (\d+)'}
  - {id: amzn, pattern: '^Amazon Linux (\d+)'}
  - {id: bottlerocket, pattern: '^Bottlerocket\D*([\d.]*)'}
  - {id: cos, pattern: '^Container-Optimized OS()'}
  - {id: azurelinux, pattern: '^Microsoft Azure Linux ?([\d.]*)'}
  - {id: mariner, pattern: '^CBL-Mariner()'}
  - {id: debian, pattern: '^Debian GNU/Linux (\d+)'}
  - {id: flatcar, pattern: '^Flatcar Container Linux\D*([\d.]*)'}
  - {id: sles, pattern: '^SUSE Linux Enterprise Server (\d+)'}
  - {id: talos, pattern: '^Talos(?: \((v[\d.]+))?'}
