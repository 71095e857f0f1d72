
(* Counterexamples. *)

(* A fact with no variable, which is true. *)
Definition evident (f : fact) := let (r, p) := f in
  constant p && implies match lead p with Z0 => Eq | Z.pos _ => Gt | _ => Ne end r.
Definition coordinate point i := let (n, d) := nth (Z.to_nat i) point (0, 1)%Z in Q (K n) (Z.to_pos d).
Definition position point i := quotient (fun _ => 0) (coordinate point i).
Definition shown point (turn : fact -> fact) c :=
  match fact_of (fun i => Some (coordinate point i)) [] c with Some f => evident (turn f) | None => false end.
Definition refutes point goal := fold_right
  (fun own rest =>
    match own with
    | Assume cs => existsb (shown point (fun f => f)) cs && rest
    | Conclude cs _ => forallb (shown point negation) cs || rest | _ => rest
    end)
  (forallb (shown point negation) goal).

Lemma evident_holds x f : evident f = true -> holds x f.
Proof.
  destruct f as [r p]. intros [E I]%andb_prop. apply (implies_holds _ _ _ I). rewrite (eval_constant x p E).
  destruct (lead p); [reflexivity | apply positive_gt0 | now apply not_0_IZR].
Qed.
Theorem refuted point items goal : refutes point goal items = true -> ~ Statement (position point) goal items.
Proof.
  pose proof (fun c f => fact_holds (fun _ => 0) (position point) _ [] c f
    (fun _ => gives_some _ _ _ (stands_quotient _ _)) (Forall_nil _)) as H.
  assert (D : forall cs, forallb (shown point negation) cs = true -> ~ OneOf (position point) cs).
  { intros cs. rewrite forallb_forall, one_of, Exists_exists. intros T [c [N%T I]].
    unfold shown in N. destruct fact_of eqn:E; [| easy].
    apply (evident_holds (fun _ => 0)), negation_iff in N. now apply N, (H c). }
  induction items as [| [cs | | | cs k] items IH]; try exact IH; simpl.
  - apply D.
  - intros [[c [I Y]]%existsb_exists T]%andb_prop S. apply (IH T), S, one_of, Exists_exists. exists c. split; [easy |].
    unfold shown in Y. destruct fact_of eqn:E; [| easy]. now apply (H c _ E), evident_holds.
  - intros [T | T]%orb_prop [A B]; [exact (D cs T A) | exact (IH T B)].
Qed.
