(* If the program of Rules.v answers true, Theorem 1 applies. *)
From Soscert Require Export Recovery Rules.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Section Soundness.
Variable R : rcfType.
Local Notation value := (@value R).

Definition values n (x : vector) (i : 'I_n) := value (x i).
Arguments values : clear implicits.
Definition direction n (x : vector) (i : 'I_n) := value (x i) / norm (values n x).
Arguments direction : clear implicits.

Lemma inner_lists (T : finType) L (label : T -> L) s f g : lists label s ->
  value (inner (map f s) (map g s)) = dot (fun t => value (f (label t))) (fun t => value (g (label t))).
Proof. by move=> listed; rewrite value_inner (big_lists _ listed). Qed.
Lemma inner_range n x y : value (inner (mkseq x n) (mkseq y n)) = dot (values n x) (values n y).
Proof. exact/inner_lists/lists_range. Qed.
Lemma sum_range n f : value (sum (iota 0 n) f) = \sum_(i < n) value (f i).
Proof. by rewrite value_sum (big_lists _ (lists_range n)). Qed.
Lemma dot_direction n x y :
  dot (direction n x) (direction n y) = dot (values n x) (values n y) / (norm (values n x) * norm (values n y)).
Proof. by rewrite mulr_suml; apply: eq_bigr => i _; rewrite mulf_div. Qed.
Lemma direction_unit n x : 0 < norm (values n x) -> norm2 (direction n x) = 1.
Proof. by move=> positive; rewrite dot_direction -sqr_norm divff // lt0r_neq0 // mulr_gt0. Qed.

Lemma greatestP (T : finType) L (label : T -> L) s f : lists label s ->
  forall t, value (f (label t)) <= value (greatest (map f s)).
Proof.
move=> -> t; have : t \in enum T by rewrite mem_enum.
elim: (enum T) => // t' ts IH; rewrite /= (value_le R) (fun_if value) -[if _ then _ else _]/(if _ <= _ then _ else _) -maxEle le_maxr.
by case/predU1P=> [-> | /IH ->]; rewrite ?lexx ?orbT.
Qed.

Lemma distance_lists (T : finType) L (label : T -> L) s x a y b (p q : R) (error : T -> R) : lists label s ->
  0 < p -> 0 < q -> value a = p ^+ 2 -> value b = q ^+ 2 ->
  (forall t, error t = value (x (label t)) / p - value (y (label t)) / q) ->
  norm2 error <= value (distance2 (map x s) a (map y s) b).
Proof.
move=> listed p0 q0 A B E; apply: le_trans (distance2P _ _ _ _ _); rewrite ?A ?B ?exprn_gt0 //.
by rewrite !sqrtr_sqr !gtr0_norm // (big_lists _ listed) (eq_dot E E).
Qed.

Variables (n1 n2 n3 r : nat) (u v w : nat -> vector) (observed : nat -> pair -> bool) (dual : nat -> pair -> number).
Variable E : evidence.

Let Pair := [finType of 'I_n2 * 'I_n3].
Let named (p : Pair) : pair := (nat_of_ord p.1, nat_of_ord p.2).
Let U (i : 'I_r) := direction n1 (u i).
Let V (i : 'I_r) := direction n2 (v i).
Let W (i : 'I_r) := direction n3 (w i).
Let seen (e : 'I_n1 * Pair) := observed e.1 (named e.2).
Let nu (i : nat) := norm (values n1 (u i)).
Let nv (i : nat) := norm (values n2 (v i)).
Let nw (i : nat) := norm (values n3 (w i)).
Let T (a : 'I_n1) (p : Pair) := value (entry observed dual a (named p)) / value (scale E).
Let pairs_listed : lists named (all_pairs n2 n3) := lists_pairs (lists_range n2) (lists_range n3).

Section Parts.
Variables (uu vv ww : vector) (B : pair -> pair -> number) (sigma : number).
Hypothesis squares : forall i, (value (uu i) = nu i ^+ 2) * (value (vv i) = nv i ^+ 2) * (value (ww i) = nw i ^+ 2).
Hypothesis positive : forall i : 'I_r, (0 < nu i) * (0 < nv i) * (0 < nw i).
Hypotheses (scale0 : 0 < value (scale E)) (spare0 : 0 < value (spare E)).
Hypothesis B_symmetric : forall p q, value (B p q) = value (B q p).

Let unit0 : 0 < value (unit E).
Proof. by rewrite /unit valueM [value (scale E * _)]valueM !mulr_gt0. Qed.
Let Z (p q : Pair) := value (matrix_Z B (named p) (named q)) / value (unit E).
Ltac nonzero := rewrite ?lt0r_neq0 ?positive.

Lemma Z_null : null Z.
Proof.
split=> -[b c] [b' c']; rewrite /crossed /Z /matrix_Z !valueD !valueN /named /=; last by ring.
by congr ((_ - _) / _); apply: B_symmetric.
Qed.

Lemma E2_holds : rule_E2 n2 r v E vv -> forall g, value (factor_margin E) * norm2 g <= norm2 (combine g V).
Proof.
move=> tested g; pose N i j := \sum_b V i b * V j b.
have [||||F] := exceedsP (N := N) (d := fun i => nv i) (margin := value (factor_margin E)) (lists_range r) (lists_range 0) _ _ _ _ tested.
- by move=> i j; apply: dotC.
- by move=> i; nonzero.
- by move=> i j; rewrite inner_range [N i j]dot_direction divfK // mulf_neq0 //; nonzero.
- by move=> i; rewrite valueM squares.
move/(_ g); rewrite (form_gram (fun b i => V i b)) (eq_dot (fun b => dotC (V^~ b) g) (fun b => dotC (V^~ b) g)).
by apply; case.
Qed.

Let Column := column [finType of 'I_n1] [finType of 'I_n2] [finType of 'I_n3] [finType of 'I_r].
Let column_label (k : Column) : label := (nat_of_ord k.1,
  match k.2 with inl a => inl (nat_of_ord a) | inr s => inr match s with inl b => inl (nat_of_ord b) | inr c => inr (nat_of_ord c) end end).
Let length (k : Column) := match k.2 with inl _ => nv k.1 * nw k.1 | inr (inl _) => nu k.1 * nw k.1 | _ => nu k.1 * nv k.1 end.
Let J := jacobian U V W seen.

Lemma length_gt0 k : 0 < length k.
Proof. by case: k => i [a | [b | c]]; rewrite mulr_gt0 ?positive. Qed.
Lemma value_others k : value (others uu vv ww (column_label k)) = length k ^+ 2.
Proof. by case: k => i [a | [b | c]]; rewrite valueM !squares exprMn. Qed.
Lemma J_entry e k : J e k = (seen e)%:R * value (derivative u v w (column_label k) (nat_of_ord e.1, named e.2)) / length k.
Proof.
rewrite /J /jacobian -[RHS]mulrA; congr (_ * _); case: e => a' [b' c'].
case: k => i [a | [b | c]]; rewrite /derivative /length /= value_if valueM /U /V /W /direction val_eqE;
  by rewrite -/(nu i) -/(nv i) -/(nw i); move: _%:R (value _) (value _) => *; field; nonzero.
Qed.
Lemma inner_cells f g : value (inner (map f (cells n1 n2 n3 observed)) (map g (cells n1 n2 n3 observed))) =
  \sum_e (seen e)%:R * (value (f (nat_of_ord e.1, named e.2)) * value (g (nat_of_ord e.1, named e.2))).
Proof.
rewrite value_inner big_filter big_mkcond (big_lists _ (lists_pairs (lists_range n1) pairs_listed)).
by apply: eq_bigr => e _; rewrite /seen /=; case: ifP; rewrite ?mul1r ?mul0r.
Qed.

Lemma E3_holds : rule_E3 n1 n2 n3 r u v w observed uu vv ww sigma ->
  exceeds_but_for [finType of 'I_r * bool] (fun h => norm2 (fun e => dot (J e) h)) (value sigma ^+ 2).
Proof.
move=> tested; have listed : lists column_label (all_columns n1 n2 n3 r).
  exact: lists_pairs (lists_range r) (lists_either (lists_range n1) (lists_either (lists_range n2) (lists_range n3))).
have [||||F large] := exceedsP (N := fun k l => \sum_e J e k * J e l) (d := length) (margin := value sigma ^+ 2)
  (lists_map _ listed) (lists_pairs (lists_range r) lists_bool) _ _ _ _ tested.
- by move=> k l; apply: eq_bigr => e _; rewrite mulrC.
- by move=> k; rewrite lt0r_neq0 ?length_gt0.
- move=> k l; rewrite inner_cells mulr_suml; apply: eq_bigr => e _; rewrite !J_entry.
  by case: (seen e); rewrite /=; field; rewrite !lt0r_neq0 ?length_gt0.
- by move=> k; rewrite valueM value_others valueM.
by exists F => h /large; rewrite form_gram.
Qed.

Lemma value_gram p q : value (gram n1 n2 n3 observed dual (named p) (named q)) = (\sum_a T a p * T a q) * value (scale E) ^+ 2.
Proof.
by rewrite /gram !memo2E inner_range mulr_suml; apply: eq_bigr => a _; rewrite /T /values; field; nonzero.
Qed.

Lemma E4_holds : rule_E4 n1 n2 n3 r v w observed dual E vv ww B ->
  exceeds_but_for [finType of 'I_r] (form (slack T Z)) (value (spectral_margin E)).
Proof.
move=> tested; pose N p q := Z p q - \sum_a T a p * T a q.
have [||||F large] := exceedsP (N := N) (d := fun=> Num.sqrt (value (unit E))) (margin := value (spectral_margin E) - 1)
  pairs_listed (lists_range r) _ _ _ _ tested.
- by move=> p q; rewrite /N Z_null.1; under eq_bigr do rewrite mulrC.
- by move=> _; rewrite lt0r_neq0 ?sqrtr_gt0.
- move=> p q; rewrite -expr2 sqr_sqrtr ?ltW // mulrBl divfK; nonzero => //.
  by rewrite valueD valueN valueM value_gram /unit valueM [value (scale E * _)]valueM; ring.
- by move=> _; rewrite sqr_sqrtr ?ltW // valueM valueD valueN value1.
exists F => y /large; rewrite formD formN form_gram slack_form mulrBl mul1r.
by rewrite ler_subl_addl addrA.
Qed.

Lemma tangent_le : norm2 (tangent_error U V W seen T) <= value (tangent2 n1 n2 n3 r u v w observed dual E uu vv ww).
Proof.
have contracted k : combine (flat T) J k = value (inner (map (derivative u v w (column_label k)) (cells n1 n2 n3 observed))
    [seq entry observed dual e.1 e.2 | e <- cells n1 n2 n3 observed]) / (value (scale E) * length k).
  rewrite inner_cells mulr_suml; apply: eq_bigr => e _; rewrite J_entry /flat /T /=.
  by field; rewrite !lt0r_neq0 ?length_gt0.
rewrite sum_range [norm2 _]sum_pair; apply: ler_sum => i _; rewrite !big_sumType 2!valueD.
apply: ler_add; [|apply: ler_add].
- apply: (@distance_lists _ _ _ _ _ _ _ _ (value (scale E) * (nv i * nw i)) (nu i) _ (lists_range n1)) => [|||| a];
    by rewrite ?mulr_gt0 ?positive ?valueM ?squares /tangent_error ?contracted //=; ring.
- apply: (@distance_lists _ _ _ _ _ _ _ _ (value (scale E) * (nu i * nw i)) (nv i) _ (lists_range n2)) => [|||| b];
    by rewrite ?mulr_gt0 ?positive ?valueM ?squares /tangent_error ?contracted //=; ring.
apply: (@distance_lists _ _ _ _ _ _ _ _ (value (scale E) * (nu i * nv i)) (nw i) _ (lists_range n3)) => [|||| c];
  by rewrite ?mulr_gt0 ?positive ?valueM ?squares /tangent_error ?contracted //=; ring.
Qed.

Lemma epsilon_le :
  norm2 (fun e => kernel_error U V W T Z e.1 e.2) <= value (epsilon2 n1 n2 n3 r u v w observed dual E uu vv ww B).
Proof.
rewrite sum_range [norm2 _]sum_pair; apply: ler_sum => i _; move: unit0; rewrite /Z; move: (unit E) => d d0.
apply: (@distance_lists _ _ _ _ _ _ _ _ (value d * (nv i * nw i)) (value (scale E) * nu i) _ pairs_listed) => [|||| p].
1,2: by rewrite !mulr_gt0 ?positive.
1,2: by rewrite !valueM !squares; ring.
have product q : outer (V i) (W i) q = value (product_of v w i (named q)) / (nv i * nw i) by rewrite valueM -mulf_div.
rewrite memo2E !memoE valueD valueM (inner_lists _ _ pairs_listed) inner_range mulrDl !mulr_suml; congr (_ + _ - _).
- by rewrite product /=; field; nonzero.
- by apply: eq_bigr => q _; rewrite product /=; field; nonzero.
by apply: eq_bigr => a _; rewrite /U /direction /T -/(nu i) /values /=; field; nonzero.
Qed.

Lemma tau_le x : norm2 (combine x T) <= value (tau2 n1 n2 n3 observed dual E) * norm2 x.
Proof.
rewrite /tau2; set row := memo _ _; pose s := value (scale E) ^+ 2; have s0 : 0 < s by rewrite exprn_gt0.
have products (a a' : 'I_n1) : value (inner (row a) (row a')) = dot (T a) (T a') * s.
  rewrite /row !memoE (inner_lists _ _ pairs_listed) mulr_suml; apply: eq_bigr => p _.
  by rewrite /T /s; field; nonzero.
rewrite valueM valueV valueM -expr2 -/s; case: ifP => _.
  rewrite sum_range; under eq_bigr do rewrite products.
  by rewrite -mulr_suml mulfK ?lt0r_neq0 //; apply: combine_le.
rewrite (eq_dot (fun p => dotC x (T^~ p)) (fun p => dotC x (T^~ p))) -(form_gram (fun p a => T a p)).
apply: row_sums => [a a' | a]; first exact: dotC.
rewrite ler_pdivl_mulr //; apply: le_trans (greatestP _ (lists_range n1) a); rewrite sum_range mulr_suml.
by apply: ler_sum => a' _; rewrite value_absolute products normrM (gtr0_norm s0).
Qed.

Lemma nu_le i j : i != j -> dot (W i) (W j) ^+ 2 <= value (nu2 n3 r w ww).
Proof.
rewrite -val_eqE => /negPf different; apply: le_trans (greatestP _ (lists_pairs (lists_range r) (lists_range r)) (i, j)).
by cbn [fst snd]; rewrite different !valueE inner_range !squares dot_direction -exprMn -expr2 -expr_div_n.
Qed.

Lemma all_rules : 0 < value sigma -> 0 < value (factor_margin E) <= 1 -> rule_E2 n2 r v E vv ->
  rule_E3 n1 n2 n3 r u v w observed uu vv ww sigma -> rule_E4 n1 n2 n3 r v w observed dual E vv ww B ->
  rule_E5 n1 n2 n3 r u v w observed dual E uu vv ww B sigma ->
  forall weight, lower_bounds (@degree4 R _ _ _) seen (tensor_of weight U V W) (\sum_i weight i).
Proof.
move=> sigma0 s2_range /E2_holds E2 /E3_holds E3 /E4_holds E4 /andP[].
have above x : 0 <= value (root_above x) by case: (root_aboveP R x) => /ltW.
set c2 := (_ / ((1 - _) * _))%num; rewrite !(value_lt R) value1 => nu1.
have shape rho tau c epsilon root_r : value (rho * ((1 + 1) * tau + rho) + c * (epsilon + rho * root_r))%num =
    value rho * (2%:R * value tau + value rho) + value c * (value epsilon + value rho * value root_r).
  by rewrite !valueE.
rewrite shape => E5 weight; apply: recovery (Build_rules _ Z_null _ E2 E3 E4 _ _ _ _ _ _ E5).
- by move=> i; split; apply: direction_unit; rewrite positive.
- by move=> a p /negPf; rewrite /T /entry /seen /= => ->; rewrite value0 mul0r.
- by split; last (exact: above); last (exact: above); last (apply/andP; split; last exact: nu1).
- by move=> i j /nu_le /sqrt_le; rewrite sqrtr_sqr.
- by rewrite valueM valueV divfK ?lt0r_neq0 //; apply/sqrt_le/tangent_le.
- exact/sqrt_le/epsilon_le.
- move=> x; apply: norm_le; first by rewrite mulr_ge0 ?norm_ge0.
  by apply: le_trans (tau_le x) _; rewrite exprMn sqr_norm ler_wpmul2r ?norm2_ge0 // (root_aboveP R _).2.
- by apply: sqrt_le; rewrite value_count size_iota card_ord.
rewrite -ler_pdivr_mull; last by case/andP: s2_range => ? _; rewrite mulr_gt0 ?exprn_gt0 ?subr_gt0.
apply: le_trans (root_aboveP R c2).2; rewrite /c2; move: (root_above _) => x.
by rewrite valueM valueV valueM value_count !valueE size_iota card_ord mulrC -[1 + 1]/(2%:R) -!natrM expr2.
Qed.
End Parts.

Lemma matrix_B_symmetric p q :
  value (matrix_B n1 n2 n3 observed dual E p q) = value (matrix_B n1 n2 n3 observed dual E q p).
Proof.
rewrite /matrix_B /gram !memo2E !valueD !valueM !valueD [X in _ + _ * X = _]addrC.
by congr (_ * _ + _ * _ + _ * (_ + _)); apply: innerC.
Qed.

Theorem rules_sound : rules_hold n1 n2 n3 r u v w observed dual E ->
  (forall i : 'I_r, (0 < nu i) * (0 < nv i) * (0 < nw i)) /\
  forall weight, lower_bounds (@degree4 R _ _ _) seen (tensor_of weight U V W) (\sum_i weight i).
Proof.
rewrite /rules_hold; pose square n (x : nat -> vector) := memo r (fun i => square_norm n (x i)).
have squares i : (value (square n1 u i) = nu i ^+ 2) * (value (square n2 v i) = nv i ^+ 2) * (value (square n3 w i) = nw i ^+ 2).
  by rewrite /square !memoE; do !split; rewrite inner_range sqr_norm.
move: squares; rewrite /square; move: (memo r _) (memo r _) (memo r _) => uu vv ww squares.
move: (_ / _)%num => sigma; case/and_then=> /and5P[/(all_lists (lists_range r)) lengths scale0 spare0 sigma0 /and3P[s0 s1 E2]].
move=> /and_then [E3 /and_then [E5 E4]]; move: scale0 spare0 sigma0 s0 s1.
rewrite 4!(value_lt R) (value_le R) value0 value1 => scale0 spare0 sigma0 s0 s1.
have positive (i : 'I_r) : (0 < nu i) * (0 < nv i) * (0 < nw i).
  by move: (lengths i); rewrite !(value_lt R) value0 !squares !sqr_norm !sqrtr_gt0 => /and3P[].
split; first exact: positive.
exact: (all_rules squares positive scale0 spare0 matrix_B_symmetric sigma0 (introT andP (conj s0 s1)) E2 E3 E4 E5).
Qed.
End Soundness.
Arguments values {R} n x.
Arguments direction {R} n x.
