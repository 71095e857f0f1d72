
(* Gram matrices. *)

(* One row of the matrix weight * L L' + E: its basis polynomial, its row of L, and its row of E from the diagonal on. *)
Inductive row := Row (basis : poly) (factor : list Z) (diagonal : Z) (rest : list Z).
Fixpoint dot (l m : list Z) : Z := match l, m with a :: l, b :: m => a * b + dot l m | _, _ => 0 end.
Fixpoint across weight factor rows rest :=
  match rows with
  | [] => Nil
  | Row b other _ _ :: rows => add (scale (weight * dot factor other + hd 0%Z rest) b) (across weight factor rows (tl rest))
  end.
Fixpoint form weight rows :=
  match rows with
  | [] => Nil
  | Row b factor diagonal rest :: rows =>
      add (mul (add (scale (weight * dot factor factor + diagonal) b) (scale 2 (across weight factor rows rest))) b) (form weight rows)
  end.
(* E is diagonally dominant: no entry off its diagonal exceeds [bound], and each row has [paid] for those above it. *)
Fixpoint dominant bound rows paid :=
  match rows with
  | [] => true
  | Row _ _ diagonal rest :: rows => (paid + bound * Z.of_nat (length rows) <=? diagonal) &&
      forallb (fun r => Z.abs r <=? bound) rest && dominant bound rows (paid + bound)
  end%Z.

(* The vector L' b, and sums of squares. *)
Fixpoint along (a : R) (l : list Z) (v : list R) :=
  match l with [] => v | c :: l => a * IZR c + hd 0 v :: along a l (tl v) end.
Definition entries x := fold_right (fun own v => let (b, factor, _, _) := own : row in along (eval x b) factor v) [].
Fixpoint mixed (l : list Z) (v : list R) := match l with [] => 0 | c :: l => IZR c * hd 0 v + mixed l (tl v) end.
Definition squares := fold_right (fun a total => a * a + total) 0.
Definition basis_squares x := fold_right (fun own total => let (b, _, _, _) := own : row in eval x b * eval x b + total) 0.

Lemma mixed_along a l : forall m v, mixed l (along a m v) = a * IZR (dot l m) + mixed l v.
Proof. induction l; intros [] v; simpl; rewrite ?IHl, ?plus_IZR, ?mult_IZR; ring. Qed.
Lemma squares_along a l : forall v, squares (along a l v) = a * a * IZR (dot l l) + 2 * a * mixed l v + squares v.
Proof. induction l; intros v; simpl; rewrite ?IHl, ?plus_IZR, ?mult_IZR; destruct v; simpl; ring. Qed.
Lemma across_le x w e a l rows : (0 <= e)%Z -> forall rest, forallb (fun r => Z.abs r <=? e)%Z rest = true ->
  2 * a * IZR w * mixed l (entries x rows) <= 2 * a * eval x (across w l rows rest) + IZR e * (INR (length rows) * (a * a) + basis_squares x rows).
Proof.
  intros P. induction rows as [| [b m d others] rows IH]; intros rest T.
  { replace (mixed l _) with 0; [simpl; lra |]. induction l; simpl in *; lra. }
  assert (H : (0 <= e + hd 0 rest /\ 0 <= e - hd 0 rest)%Z /\ forallb (fun r => Z.abs r <=? e)%Z (tl rest) = true).
  { destruct rest; [| apply andb_prop in T as [T%Z.leb_le ?]]; simpl; split; easy || lia. }
  destruct H as [[A%IZR_le B%IZR_le] U%IH]. rewrite plus_IZR in A. rewrite minus_IZR in B.
  pose proof (Rmult_le_pos _ _ A (Rle_0_sqr (a + eval x b))). pose proof (Rmult_le_pos _ _ B (Rle_0_sqr (a - eval x b))).
  cbn [length]. rewrite S_INR. simpl. rewrite mixed_along, eval_add, eval_scale, plus_IZR, mult_IZR. unfold Rsqr in *. lra.
Qed.
Lemma form_ge x w e rows : (0 <= e)%Z -> forall paid, dominant e rows paid = true ->
  IZR w * squares (entries x rows) + IZR paid * basis_squares x rows <= eval x (form w rows).
Proof.
  intros P. induction rows as [| [b l d rest] rows IH]; intros paid; [simpl; lra |].
  intros [[D%Z.leb_le%IZR_le A%(across_le x w e (eval x b) l rows P)]%andb_prop B%IH]%andb_prop.
  apply (Rmult_le_compat_r _ _ _ (Rle_0_sqr (eval x b))) in D. unfold Rsqr in D. rewrite plus_IZR in B, D.
  rewrite mult_IZR, <- INR_IZR_INZ in D. simpl. rewrite squares_along, eval_add, eval_mul, eval_add, !eval_scale, plus_IZR, mult_IZR. lra.
Qed.
Theorem gram_valid (w e : positive) rows : dominant (Z.pos e) rows 0 = true -> Valid (Claim [] (F Ge (form (Z.pos w) rows))).
Proof.
  intros D x _. apply (form_ge x (Z.pos w)) in D; [| easy]. pose proof (positive_gt0 w).
  assert (S : forall v, 0 <= squares v) by (induction v; simpl; nra). specialize (S (entries x rows)). simpl. nra.
Qed.
