- id: censys
  purpose: scanner
  operator: censys
  user_agent: CensysInspect

- id: attack-tools
  purpose: scanner
  user_agent:
    - sqlmap
    - Nikto
    - WPScan
    - Nuclei
    - zgrab
    - masscan
    - Nmap Scripting Engine
    - gobuster
    - DirBuster
    - Acunetix
    - Fuzz Faster U Fool
