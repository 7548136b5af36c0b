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
    ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: "false" # Molecule adds an empty inventory of its own
  playbooks:
    converge: ../../playbooks/site.yml
    verify: ../verify.yml
    destroy: ../destroy.yml
scenario:
  test_sequence: [destroy, converge, idempotence, verify, destroy]
