users:
  - name: dana
    tokenSha256: 0cdd82835bfacfcf6ae2956d5fe5f8787e8f0cd4ee7924147c61e97e677407a3
    groups: [platform]
    roles: [user]
    namespaces: [team-a]
  - name: erin
    tokenSha256: ffdf533d72e7b798a5cefc04a47b18af4438e3bf1976fe1ace9ecbd3a893fab8
    roles: [operator]
  - { group: platform, roles: [admin] }
