---
# Uses the lab's registry and NFS server as a workload would. The image is pushed from the control plane and
# run on a worker, which therefore has to pull it.
- name: Run an image from the registry
  become: true
  when: inventory_hostname == groups.kube_control_plane[0]
  block:
    - name: Send an image to the control plane
      ansible.builtin.copy:
        src: "{{ site_trial.files }}/greeter.tar"
        dest: /var/cache/greeter.tar
        mode: "0644"

    - name: Push it to the registry, and wait until a pod has pulled it
      ansible.builtin.shell:
        cmd: |
          set -e
          if ! kubectl get pod greeter; then
            ctr images import /var/cache/greeter.tar
            ctr images push --hosts-dir=/etc/containerd/certs.d "$IMAGE" lab.invalid/greeter:lab
            kubectl run greeter --image="$IMAGE" -- sh -c 'cat /greeting; exec sleep 2147483647'
          fi
          kubectl wait --for=condition=Ready --timeout=180s pod/greeter
      environment:
        KUBECONFIG: /etc/kubernetes/admin.conf
        IMAGE: "{{ site_trial.image }}"
      register: site_greeter
      changed_when: "'pod/greeter created' in site_greeter.stdout"

# Nodes share this machine's kernel, which may have no NFS client. libnfs needs none.
- name: Write a file to the NFS server
  become: true
  when: inventory_hostname == groups.kube_node[0]
  block:
    - name: Send libnfs to a worker
      ansible.builtin.copy:
        src: "{{ site_trial.files }}/nfs-client.tar"
        dest: /var/cache/nfs-client.tar
        mode: "0644"

    - name: Write the worker's name into the NFS volume
      ansible.builtin.shell:
        cmd: |
          set -e
          if ! command -v nfs-cp; then
            cd "$(mktemp -d)"
            tar -xf /var/cache/nfs-client.tar
            dpkg --install ./*.deb
          fi
          nfs-cat "$FILE" || nfs-cp /etc/hostname "$FILE"
      environment:
        FILE: "nfs://{{ site_trial.volume.server }}{{ site_trial.volume.path }}/greeting?version=4"
      register: site_greeting
      changed_when: "'copied' in site_greeting.stdout"
