---
# What the scenarios share. Each one's folder is an environment, with its own platform.yml.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/platform.yml
  env:
    ANSIBLE_CONFIG: ${MOLECULE_PROJECT_DIRECTORY}/ansible.cfg
  playbooks:
    converge: ../../playbooks/site.yml
    verify: ../verify.yml
    destroy: ../destroy.yml
scenario:
  test_sequence: [destroy, converge, idempotence, verify, destroy]
