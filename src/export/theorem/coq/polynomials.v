Local Open Scope R_scope.

(* Polynomials, and facts about them. *)

(* [X i a b] is a + x_i * b. Variables with smaller numbers come first. *)
Inductive poly := Nil | K (c : Z) | X (i : Z) (a b : poly).
Fixpoint eval (x : Z -> R) (p : poly) : R :=
  match p with Nil => 0 | K c => IZR c | X i a b => eval x a + x i * eval x b end.

Fixpoint shift c q := match q with Nil => K c | K e => K (c + e) | X i a b => X i (shift c a) b end.
Fixpoint add p : poly -> poly :=
  match p with
  | Nil => fun q => q | K c => shift c
  | X i a b => fix merge q :=
      match q with
      | Nil => p | K c => shift c p
      | X j e f => match (i ?= j)%Z with Lt => X i (add a q) b | Gt => X j (merge e) f | _ => X i (add a e) (add b f) end
      end
  end.
Fixpoint scale c q := match q with Nil => Nil | K e => K (c * e) | X i a b => X i (scale c a) (scale c b) end.
Fixpoint times i q :=
  match q with
  | Nil => Nil | K _ => X i Nil q | X j a b => if (i <=? j)%Z then X i Nil q else X j (times i a) (times i b)
  end.
Fixpoint mul q p := match p with Nil => Nil | K c => scale c q | X i a b => add (mul q a) (times i (mul q b)) end.
Definition sub p q := add p (scale (-1) q).
Fixpoint is_zero p := match p with Nil => true | K c => (c =? 0)%Z | X _ a b => if is_zero a then is_zero b else false end.
(* The first coefficient that is not 0. *)
Fixpoint lead p := match p with Nil => 0%Z | K c => c | X _ a b => match lead a with Z0 => lead b | c => c end end.
(* The polynomial with these coefficients. The variables of each term come before a negative number. *)
Definition Terms coefficients variables := fold_right
  (fun i rest term cs => if (0 <=? i)%Z then rest (fun p => term (times i p)) cs else add (term (K (hd 0%Z cs))) (rest (fun p => p) (tl cs)))
  (fun _ _ => Nil) variables (fun p => p) coefficients.
Definition Total := fold_right add Nil.

Lemma eval_shift x c q : eval x (shift c q) = IZR c + eval x q.
Proof. induction q; simpl; rewrite ?plus_IZR, ?IHq1; ring. Qed.
Lemma eval_add x p : forall q, eval x (add p q) = eval x p + eval x q.
Proof.
  induction p; intros q; [simpl; ring | apply eval_shift |].
  induction q as [| c | j e IHe f _]; [simpl; ring | simpl; rewrite eval_shift; ring |].
  cbn [add] in *. destruct (Z.compare_spec i j); cbn [eval]; rewrite ?IHe, ?IHp1, ?IHp2; subst; simpl; ring.
Qed.
Lemma eval_scale x c q : eval x (scale c q) = IZR c * eval x q.
Proof. induction q; simpl; rewrite ?mult_IZR, ?IHq1, ?IHq2; ring. Qed.
Lemma eval_times x i q : eval x (times i q) = x i * eval x q.
Proof. induction q; simpl; try destruct (_ <=? _)%Z; simpl; rewrite ?IHq1, ?IHq2; ring. Qed.
Lemma eval_mul x q p : eval x (mul q p) = eval x p * eval x q.
Proof. induction p; simpl; rewrite ?eval_add, ?eval_times, ?eval_scale, ?IHp1, ?IHp2; ring. Qed.
Lemma eval_sub x p q : eval x (sub p q) = eval x p - eval x q.
Proof. unfold sub. rewrite eval_add, eval_scale. ring. Qed.
Lemma eval_zero x p : is_zero p = true -> eval x p = 0.
Proof.
  induction p; simpl; intros H; [easy | apply Z.eqb_eq in H; now subst |].
  apply andb_prop in H as [A B]. rewrite IHp1, IHp2 by assumption. ring.
Qed.

Inductive relation := Ge | Gt | Eq | Ne.
Inductive fact := F (r : relation) (p : poly).
Definition related r (a : R) := match r with Ge => 0 <= a | Gt => 0 < a | Eq => a = 0 | Ne => a <> 0 end.
Definition holds x f := let (r, p) := f : fact in related r (eval x p).
Definition negation f :=
  match f with F Ge p => F Gt (scale (-1) p) | F Gt p => F Ge (scale (-1) p) | F Eq p => F Ne p | F Ne p => F Eq p end.
Definition nothing := F Eq Nil.
Definition implies r s :=
  match r, s with Ge, Ge | Gt, Gt | Eq, Eq | Ne, Ne | Gt, Ge | Eq, Ge | Gt, Ne => true | _, _ => false end.
Definition size p := Z.pos (Z.to_pos (Z.abs (lead p))).
(* The second fact is a positive multiple of the first, or weaker. *)
Definition follows (f g : fact) := let (r, p) := f in let (s, q) := g in
  if implies r s then is_zero (sub (scale (size q) p) (scale (size p) q)) else false.
Inductive lemma := Claim (hypotheses : list fact) (goal : fact).
Definition Valid l := let (hypotheses, goal) := l : lemma in forall x, Forall (holds x) hypotheses -> holds x goal.
Fixpoint All {A} (P : A -> Prop) (l : list A) := match l with [] => True | a :: rest => P a /\ All P rest end.

Lemma positive_gt0 n : 0 < IZR (Z.pos n).
Proof. now apply IZR_lt. Qed.
Lemma negation_iff x f : holds x (negation f) <-> ~ holds x f.
Proof. destruct f as [[] p]; simpl; rewrite ?eval_scale; lra. Qed.
Lemma decided x f : holds x f \/ holds x (negation f).
Proof. destruct f as [[] p]; simpl; rewrite ?eval_scale; lra. Qed.
Lemma implies_holds r s a : implies r s = true -> related r a -> related s a.
Proof. destruct r, s; simpl; try discriminate; lra. Qed.
Lemma related_scaled r n a : related r (IZR (Z.pos n) * a) <-> related r a.
Proof. pose proof (positive_gt0 n). destruct r; simpl; nra. Qed.
Lemma follows_holds x f g : follows f g = true -> holds x f -> holds x g.
Proof.
  destruct f as [r p], g as [s q]. intros [I Z]%andb_prop H. apply (eval_zero x) in Z. rewrite eval_sub, !eval_scale in Z.
  apply (implies_holds r s _ I), (related_scaled r (Z.to_pos (Z.abs (lead p)))). fold (size p).
  rewrite <- (Rminus_diag_uniq _ _ Z). now apply related_scaled.
Qed.
