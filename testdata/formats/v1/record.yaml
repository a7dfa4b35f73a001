apiVersion: v1
binaryData:
  bundle.tgz: H4sIAAAAAAAA/+w9a5PbOHL7mb8CdZuqJFWWBiBIgtSVP2x848S1DzteZ69SuVQtCDQkZiiSB0AznmTy36/4kkiKesx4RjP2qWu3RgLAbqDBfqC7IX+8/OFPP19Ol/K7pwOMMQ48r/qLMR7+9TyXtZ/rdoI9Rr9D+AnntIaVsVx/h7+Y1nBxXwl8j/5llckUkEoBrOO8TVef0b9BuvwIKXAD5hWKV0lqUXyLeCL0FF1eg75FJrGA5mANsgswgAxfAlJJWj7AM4myPAMEMqkHLKeO8/336E2+LPIMMmsc5w6J9hu6Q9egTZJn6A5lfAmm4ALQHeLKgkZ3zt1kMun979whc3W7yPOrSV6A5jbXJRI8Jf6UoHUnukPl02herHrj3GDKphhtdWzjdO4Qn9dTJH+Z4uqhtqH/sHOH7CpLsnlFtDODEaQlLz6kXMAiTyXoLW4U3C7QXcnOFGTJ+QELxpcv8szqPE1B/8wzPgc9tXla9iZ5ZtAd+stkYm6NheVk045+vPzP2eXbt5dvPqGj0RpIQdhc95FmuYRJ21Xiff3bDz/9x+XYBkgOyzwzYM32FHfPbYCkoqeA25WGiUyMyMsXc3qT66uxpR+Nt/34AO4dN8MlN/ZBm3Mc+rn4ctRrHpQ0fm339IG7vZ8NT0hhLh4Fu9TJNejpRkWVWMD2hs36gzrIWm1RErzPW9k+txG/B2xrj/g2L/YxYYT+g5jZ4rnhVixAbthXdcya5tf9h9aa9NdaH13UDVNTgJhyKZNysTz9dDw792LsLsxMl+WUfuIxpOYQm0pF/q/cgnGcSas7p9l1IhM+FfnytV5lNlnCRMNfV4kGOfsl/7Vc7ioFZ1Ltyo1O5gt7/DPwmS+LFMqRF5rfvL4F0x1QTuhdZixPU8d5nyGORLoq5QzdJHaBKuvuThnKNUq5Bf0KKZ0vkV0kBqnKGL1CJX+zeWm2kUr5vDTg3FbGCN2UnxJT6ods5ji///67UzoFKKlJomnV5Pw5sYt8ZSuHoXYHTF5PoEQqQfFVag3iFkHlTJToKqPX4LxaxSBsinhRpLeofF30NeiJSSSgyVVL5dMCslcozwRUaHXjsCCuyy9c3h6HrX4RLpY8SxQYa6pnntstOxlUUnjRbsn0li/TR6dxwP8nGAcD/99lZ///NMCL5LfaZs3QNXEkt3zmIHTN0xWYifQ4MCVl9V7M0J2DEKrU1qz6hFDHJLVNCE0QKAXCzlBHM6E1XMHtDG0U3sW8WHV61xYVXX5OSnG8D1YJMhHcghxH+NcVTzs91SJnqKVvwNokm68XInVeFCBnKFul7WNpaRZmSOcpOFdJJmfoTZ6pZP4zL5wlWN7yj2dZbrt8uVoZmy+T/y19gDy9SuxUpavPQk6T/MKsYmMTu7IwQzIxPE6rBVS0msdLTXqxPiLMauO56VlWnrmcoT9YvYI/OKg6RjXDJq10N83V6WqGSvqNAf/7UXdnGECt/xeQLhv7+QQm4ID+d3EwjP9QL3DP+v8U0NX/5Vswop6u3UbVdcJC+5VdpZM0XCc1XhZxFnqeF/DA59hlz60Qd+vB8jRQ4hcLrm1NqG0qoW7u0ELI5Cst4COojfnrMqvITWJzfbvu7E+jskIt+8kUT7GDkIQCMmneZzXKSfNM97hZjtKJsn8CC6JkfD10WVpmBFnLsMYtrzuFlmaG3mjgFj5CkXIBTXvZ8suGISXHqp6G9Z/4Fby/yUCbRVJ0uo3V3ML8tl15Pc2PYPXt++wtT9KVbg20LhvfZRb0NU9nyF1iU02vbSC4bml00C89Jhmbaz7vzrDtsVzPwY51JEvIV3aDeFXMNW/dll2ceOr11k7VW50v250duhBb70jXdq9dFvNj6euMuWhHozWJbeeaF/VhurPSw3SeW22d4ZGgtv+1Fnua099B+4893x2e/zyGz/b/FNC1/81bMOIBEGfUqL3UE89hA98xPYvWROh0hhbWFmZ2cVFZejPtRNu+UZUXV9m/p5L8GvbLP6GEkYH8E+r5Z/k/BXTlvxKstazXeWGnFqs6OzznFirxPBiHXgtuM7zGMswu1uKcJtzAOuqyjqM7rc/SiHG3ueOfl85Wq5A28lsdZbK56ATWL+qPF108aN/EOq55k1mu3cAkm6dgy+a1w1R0krmbhezJnO4Z0wmpOeOuWExjFzwZbVw+U/M9yeYHAnNVkP0Ios15J+XGzFCjOzftMTcwQ//1352m8tW4/AzLws7QzQI0NKH9LJeAElP1y1dVoH6dWqvyCmmi6hqBaghacINsjvQqQ3n5X+uQrjl3zGqGbN61lpLiB24XPaTb6JbNX8iup0125mOTnPnEk/VBLrcL0B9y2cFWcHHF51ClQCqTo1eFRUU5ps+KOMlkXSlRrp5XbPtj+f223UnY8KjExttE1j8aNJoQc3aeHEdEbl6segM6Yrf18BfIXk/mthB35a2u0KhPZf3jcEdD9B8/Xi7Hyw823b1U7rr5uCTzEcPHaB6fIz/ykXsQ2a6YWD8xWgew3XtYZQWxVGEY4werrL171pFvLgTU8iKHCqvzveJGLwMxG0kqtLTvy7fudNK0Sh+bQ5MpSeg8henVKgadgQVTOsqNMpoUKc/g9dgk77uYnZvWm/e4yn+0SR/g7M53+MXMcFSMD85uYzL3mLN9MrebwnEcfUyU44pvFzoNamVA7hXsHeg0cFNp9QXUxgcl8yzXYOqyhUrD/BFdARQ170pLmivVWNG67qBXpTCZwGeRriTUool+vfzp8s2n9x932/Frniay9lnAdA34pqNvwRNrUH6TVTN4VU+hKoUctc+do+3QMPP50B5vBh80xCOH2HrwEUHoUbu7ZbIP+b3jdmO8pKlnpnabvCOMzXZItAosfOCaL8H2plpzoilCWm93E3St87yvDejrJJuve1edHeq+yW3+eFpR62kiC8si5RZm6B/+qSE2vYLbf36IJRxlQk/wnsIG7t0z9CiKb9e+H1jZyAyP1Evt9tcVQPvOm8f6oOPycHQR294ndhapPeQluu+Ujnu7dh8J6yLxUm9W5VlVHdmCawmZQbw+HFb7f/gtuT9rds6+KlcvKawvQcyQWXDXD2ahAip8JiEAHrgB57EXMTdSHmExETwgXhwzrLBkMY0UFiTw3BgzwV0KEQXPQWiksmqNXnqhDGNMiPB8EnE3xiQOBAt8l/uKUqHckjoNKBVRwGLiUaE8DjISQcRiP1ijHybu1xR8zqUbxpSJ2FeBki6VxBNEBEK6isbAuaJeID2pOAigBHsS+y6EHg9DLLBaU+ikBtbIXeVLzCJCIsrjQFDFZBT6nCkmQsq5FFEUqzCOPCYlkQF2/UgA9VlMBeYxjxzUMyU7mBQoz6ck9BWjfoRDCUEsuC8VAxkQGkMQeD54boAhdksuhT6OFAhBFY84cH9IZSevJOMRZZgGIQ0gcplHCOO+y7yYS1cRpdwo5hH2I4gZDQQjIRWKR+WyCA4IHRIaYxmWIRYiiijhilGhcORHbiikG1AJhEcQCA9jHISYMhewkgFxeURYFKkQu7QUjDagXgnmYAWxF7kyEBRoGJAo9l3FCcaEYBekR3wVC4w5ozzyiBuAH0MQ8UgwHoF0wafdgPlgFxSLgjASKvI8iEnAJUQSK+FT5SoR0QgDYyEthYQoxVVMsPCCyPNFrBgGRRy0pSp37DeLAMBlMmQqlgKoh4MwABKFURzxwIsi7LmRYCRgfoBxGFCmBHeZ5BCSGPtyjNLOPacBxIHrQxT6zA2EyyAUwDGlSkainDtRHGLMmadiqiQhoScjQtxQUhoEVQ3DFrGxfWc8kNj1sAQmCRcBAI4i5TLi08ClkefyiLoSXMyZAI96UniRy4R0ZeyRCEo6wwLViz0vQiwjGQKPmRQRJbLcZAVh4BGmPOHTCPsEfMKBMS+OKGe+ihUhHmUglEdwNEYuj/8HxHCzuPSZjIlHIsE586kMsOcGEHhYsFAogYUKhBSe60sZ0YAAk8oPBWEUwpCK4BtNp3x1sFsPPx6NQ/W/vocH+R+Put45/3MK2F//2wvbtfW/mxP7t1gFPB7taJdVx/w2ixxd+cFZtqs/JjrVe2z3Ko6kuIvfezh+LO4xru+bcY/zz1lLvZ0e2Vdg0B39DVRW7/WQH4nGofpf6g/vf/iYkLP+PwWcov7Xcz3GRShwIKmPo/hlCfGXVgOP5DEfVhR8XEJ0R3XwSDjqdBXC7wvIfvjw7rc6GJ70UrAHimqb7j/zxJ6wtHjA6u0K48GArULjYX9bb+w+oN745XHvfoXKuywiOjITfA/s9y9b7pN7bm378mBX4OoxaRyq//Xx1vkPk3P970ngq6n/fUoDf6gaeE9F03Pv35fCdizx8WkclP9gKP8Uk/P9v5NAV/43EisqUzy9Ck0t/jFY3uqAH7tvjKOh1hqdOt9OFsEZy5R2zcz4gF4ccnzI8KjqDOsTtqjsjnRud49i38qHdVq38Y3n516cvhhs2JPQOHT+x8Qf3v9xcXCW/1PAIP5bi/j6oPNwC1/oVdY37gc8AsNn6J36JbcfNJi2MOkxfIhtFwGhIpcTA2KlE3s7CL5CpnJdOgqFTq6TFOYV1hGvYjKZOKPc+9ioxH9f5ZY/vY+08yZUIvRE6MQmgqeTIpeDKGVvMa0ntOC6qdGra9zIz+XxWOTFur6iiSNwKxaXnwsNxnSD35NOwPddtg5wVBjqo/cHneQl29+k3BinFwoehNC7Py7VrmNsQPMLR5sxO3fm/F6Pv9dtqdNzK6MznBz2+16PQ+OQ/7/9+6++655//+kksD//27tp1uZ//+//nzVdN36JcJ8lHD7xDaTtHg0OHqwegcYh/59u1X/4ATv7/yeBk+T/WKhcn7uhH2EKFL9MrfClecAdd4gflgs8/kLyt/87QCO82E7Ybar1t3J1na4X/LNAzRyGl49brMv+V4Qgu+4el8buJc8O3dK/b6ZvnyEdT79tX1W/J4X7Z/z6JJ9bv7502BecfSwaB+P/7lb+j53jf6eBryb/dwoD//A84MXXGkI54nLBF9M4JP+EegP5Dyg+13+fBB45/9e9K/LVycLfI+y97fNINA7JP2PD/J+P6bn+5yTQs/9b/4DFxTXhabFYy35z+fakhr9zO3uvuW/GtbZ89DZze8jZeZ9h9y2J0fsRhzAN70SM34bo3UBpfjKqmWq9qPaglyz5HGZIwzwxVt92f9nhosOmkZ9zGBwPmyPUc798ZzjDGZ4V/hYAAP//AH4TkQByAAA=
data:
  record.yaml: |
    apiVersion: aicr/v1
    kind: Record
    bundle:
      name: fleet
      identity: sha256:a10b86419de31243963db244039fe750fbf327d8c4eeee01138cf56b41acb015
      reference: /bundle
    objects:
      - apiVersion: v1
        kind: ResourceQuota
        namespace: gpu-operator
        name: aicr-critical-pods
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: OCIRepository
        namespace: flux-system
        name: skyhook-operator
        component: skyhook-operator
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: skyhook-operator-defaults
        component: skyhook-operator
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: skyhook-operator-site
        component: skyhook-operator
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        namespace: flux-system
        name: skyhook-operator
        component: skyhook-operator
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: OCIRepository
        namespace: flux-system
        name: gpu-operator
        component: gpu-operator
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: gpu-operator-defaults
        component: gpu-operator
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: gpu-operator-site
        component: gpu-operator
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        namespace: flux-system
        name: gpu-operator
        component: gpu-operator
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: OCIRepository
        namespace: flux-system
        name: agent
        component: agent
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: agent-defaults
        component: agent
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: agent-site
        component: agent
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        namespace: flux-system
        name: agent
        component: agent
      - apiVersion: skyhook.nvidia.com/v1alpha1
        kind: Skyhook
        name: tuning
        component: tuning
  site.yaml: |
    apiVersion: aicr/v1
    kind: Site
    accelerated:
      tolerations:
        - key: drain
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 60
        - reserved-by:NoSchedule
      nodeSelector:
        pool: gpu
    system:
      tolerations:
        - pool=infra:NoSchedule
    gates:
      - example.com/new:NoSchedule
    values:
      agent:
        watched: tier=llm
      gpu-operator:
        driver:
          version: 580.105.08
    gpuClients:
      - agent
    deploySelectors:
      agent: dcgm
    excludeNodes:
      - legacy-gpu=true
    deployLabels:
      - nodes: image=preinstalled
        labels:
          driver: false
    flux:
      chartMirror: oci://registry.example.com/mirror
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/managed: "true"
  name: aicr-record
  namespace: flux-system
