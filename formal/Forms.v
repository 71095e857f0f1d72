(* Quadratic forms: bounds from their entries, and sums of squares. *)
From Soscert Require Export Vectors.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Forms.
Variables (R : rcfType) (I : finType).
Implicit Types (M N : I -> I -> R) (x y : I -> R).

Definition is_symmetric M := forall i j, M i j = M j i.

Lemma formE M x : form M x = \sum_i \sum_j M i j * (x i * x j).
Proof. by apply: eq_bigr => i _; rewrite mulr_sumr; apply: eq_bigr => j _; ring. Qed.
Lemma eq_form N M x : M =2 N -> form M x = form N x.
Proof. by move=> E; apply: eq_dotr => i; apply/eq_dotl/E. Qed.
Lemma eq_formr y M x : x =1 y -> form M x = form M y.
Proof. by move=> E; apply: eq_dot => // i; apply: eq_dotr. Qed.
Lemma formD M N x : form (fun i j => M i j + N i j) x = form M x + form N x.
Proof. by rewrite -dotDr; apply: eq_dotr => i; rewrite dotDl. Qed.
Lemma formN M x : form (fun i j => - M i j) x = - form M x.
Proof. by rewrite -dotNr; apply: eq_dotr => i; rewrite dotNl. Qed.
Lemma formZ a M x : form (fun i j => a * M i j) x = a * form M x.
Proof. by rewrite -dotZr; apply: eq_dotr => i; rewrite dotZl. Qed.
Lemma form_transposed M x : form (fun i j => M j i) x = form M x.
Proof. by rewrite !formE exchange_big; do 2![apply: eq_bigr => ? _]; rewrite [x _ * _]mulrC. Qed.
Lemma form_diagonal (d : I -> R) x : form (fun i j => (i == j)%:R * d i) x = \sum_i d i * x i ^+ 2.
Proof.
by rewrite formE; apply: eq_bigr => i _; under eq_bigr do rewrite -mulrA; rewrite sum_delta.
Qed.
Lemma form_square y x : form (fun i j => y i * y j) x = dot y x ^+ 2.
Proof. by rewrite formE expr2 sum_product; do 2![apply: eq_bigr => ? _]; ring. Qed.
Lemma form_gram (K : finType) (f : K -> I -> R) x :
  form (fun i j => \sum_k f k i * f k j) x = norm2 (fun k => dot (f k) x).
Proof.
rewrite dot_adjoint dotC; apply: eq_dotr => i; rewrite (dot_combinel (f^~ i)).
by apply: eq_bigr => k _; rewrite mulrC.
Qed.

Lemma dot_symmetric M x y : is_symmetric M -> dot x (fun i => dot (M i) y) = dot y (fun i => dot (M i) x).
Proof. by move=> S; rewrite dot_adjoint dotC; apply: eq_dotr => i; rewrite dotC; apply: eq_dotr => j; apply: S. Qed.
Lemma form_sum M x y : is_symmetric M ->
  form M (fun i => x i + y i) = form M x + 2%:R * dot x (fun i => dot (M i) y) + form M y.
Proof.
by move=> S; rewrite /form (eq_dotr _ (fun i => dotDr x y (M i))) !dotE (dot_symmetric y x S); ring.
Qed.

(* Gershgorin's bound. *)
Lemma row_sums M t x : is_symmetric M -> (forall i, \sum_j `|M i j| <= t) -> form M x <= t * norm2 x.
Proof.
move=> S rows; have half : \sum_i \sum_j `|M i j| * x i ^+ 2 <= t * norm2 x.
  by rewrite mulr_sumr; apply: ler_sum => i _; rewrite -mulr_suml ler_wpmul2r ?sqr_ge0.
rewrite -(ler_pmuln2r (ltn0Sn 1)) !mulr2n; apply: le_trans (ler_add half half).
rewrite formE [X in _ <= _ + X]exchange_big -!big_split; apply: ler_sum => i _ /=.
rewrite -!big_split; apply: ler_sum => j _ /=; rewrite (S j i); have [M0 | /ltW M0] := ger0P (M i j).
  by apply: le_by (mulr_ge0 M0 (sqr_ge0 (x i - x j))) _; ring.
by rewrite -oppr_ge0 in M0; apply: le_by (mulr_ge0 M0 (sqr_ge0 (x i + x j))) _; ring.
Qed.

Let basis (i j : I) : R := (i == j)%:R.

Lemma form_along M x i t : is_symmetric M ->
  form M (fun j => t * basis i j + x j) = t ^+ 2 * M i i + 2%:R * t * dot (M i) x + form M x.
Proof.
move=> S; rewrite form_sum // {1}/form !dotZl /dot !sum_delta -/(dot (M i) _) dotZr dotC /dot sum_delta; ring.
Qed.

(* A positive semidefinite matrix is a sum of squares of vectors, by Cholesky's steps. *)
Lemma gram_vectors M : is_symmetric M -> (forall x, 0 <= form M x) ->
  exists n (f : 'I_n -> I -> R), forall i j, M i j = \sum_k f k i * f k j.
Proof.
have : forall i j, i \notin enum I -> M i j = 0 by move=> i j; rewrite mem_enum.
elim: (enum I) M => [|l s IH] M zero S positive.
  by exists 0%N, (fun _ _ => 0) => i j; rewrite big_ord0 zero.
have pivot : 0 <= M l l.
  have := positive (fun j => 1 * basis l j + 0); rewrite form_along // /form !(@dot0r _ _ _ (fun=> 0)) //.
  by rewrite dot0l // mulr0 !addr0 expr1n mul1r.
have row j : M l l = 0 -> M l j = 0.
  move=> zero_pivot; apply/eqP/negPn/negP => nonzero.
  have := positive (fun i => - (form M (basis j) + 1) / (2%:R * M l j) * basis l i + basis j i).
  rewrite form_along // zero_pivot dotC /dot sum_delta.
  by rewrite [X in 0 <= X](_ : _ = -1) ?ler0N1 //; field.
pose g i := M l i / Num.sqrt (M l l).
have square i j : g i * g j = M l i * M l j / M l l by rewrite mulf_div -expr2 sqr_sqrtr.
have [|||n [f F]] := IH (fun i j => M i j - g i * g j).
- move=> i j out; rewrite square; have [-> | ne] := eqVneq i l.
    by have [/(row j) -> | nonzero] := eqVneq (M l l) 0; [ring | field].
  by rewrite (S l i) !(zero i) ?inE ?negb_or ?ne //; ring.
- by move=> i j; rewrite S mulrC.
- move=> x; rewrite formD formN (eq_form x (fun i j => etrans (square i j) (mulrC _ _))) formZ form_square.
  have [-> | nonzero] := eqVneq (M l l) 0; first by rewrite invr0 mul0r subr0.
  by apply: le_by (positive (fun j => - dot (M l) x / M l l * basis l j + x j)) _; rewrite form_along //; field.
exists n.+1, (fun k => oapp f g (unlift ord0 k)) => i j.
by rewrite big_ord_recl unlift_none; under eq_bigr do rewrite liftK; rewrite -F /=; ring.
Qed.
End Forms.
